"""Reads the scores that a submission's documents report."""
