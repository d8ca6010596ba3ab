"""Keeps work on disk between runs."""
