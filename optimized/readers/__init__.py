"""Turn the files that people have into checked inputs, or refuse them."""
