"""Find the metric code in a repository, and judge it."""
