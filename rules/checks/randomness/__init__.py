"""Static rules about sources of variation."""
