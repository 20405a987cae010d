"""The functions of the package root: read, judge, write."""
