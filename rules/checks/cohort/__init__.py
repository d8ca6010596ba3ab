"""Rules that see a whole class. They state facts about pairs of submissions, for the TA alone."""
