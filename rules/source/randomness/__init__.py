"""Finds where a project draws random numbers, seeds them, or depends on an order."""
