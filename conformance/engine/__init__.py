"""Judge a candidate's answers."""
