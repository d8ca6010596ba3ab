"""Finds the code that submissions share, whatever their names, order, layout and comments."""
