"""What the TA reads about a whole class."""
