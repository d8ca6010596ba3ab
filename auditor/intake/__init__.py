"""Reading a submission without changing or trusting it."""
