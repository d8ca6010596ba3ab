"""Interpreters, libraries and compilers for student programs."""
