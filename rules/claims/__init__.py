"""Scores that a submission's documents report: reading them, and checking them against runs."""
