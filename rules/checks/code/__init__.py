"""Static rules about program logic."""
