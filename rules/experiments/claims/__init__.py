"""Checks the scores that documents report against runs."""
