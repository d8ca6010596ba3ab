"""Running notebooks from the top, in the sandbox."""
