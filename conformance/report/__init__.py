"""Views of the JSON documents: terminal, HTML, Markdown, JUnit and badge."""
