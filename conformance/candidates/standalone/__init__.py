"""What runs in the candidate's interpreter: Python 3.9 or later, NumPy 1 or 2, and no import of segcert."""
