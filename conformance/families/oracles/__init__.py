"""Outside implementations that we trust, each put behind one signature."""
