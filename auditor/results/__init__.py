"""Writes and finds the folders that hold finished audits."""
