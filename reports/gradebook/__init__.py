"""Filling scores into the table that a TA exported from Canvas or Moodle."""
