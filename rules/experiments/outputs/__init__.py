"""Output files that were committed with the code: whose they are, and what would produce them again."""
