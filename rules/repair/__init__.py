"""Edits a student's source, keeping its comments, encoding and line ends, and verifies the patches."""
