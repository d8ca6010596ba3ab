"""Rules that compare runs of the program."""
