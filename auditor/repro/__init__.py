"""Whether any command of the user's own repeats, and if not, why."""
