"""Static rules about the repository as a whole."""
