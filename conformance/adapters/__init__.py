"""Built-in candidates. Each file stands alone, because it runs in the candidate's interpreter."""
