"""`segcert explain`: which protocols give a reported figure, and how far each convention moves it."""
