"""Edits to a student's source that leave its comments, encoding and line ends as they are."""
