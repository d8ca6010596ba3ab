"""Rules that see the records of a whole class."""
