"""The edits that a repair tries: idioms that each mend one known mistake, and general small changes."""
