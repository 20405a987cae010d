"""Load code under test, work out how to call it, and collect its answers."""
