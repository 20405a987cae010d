"""A document as terminal text, HTML, Markdown, JUnit or CSV."""
