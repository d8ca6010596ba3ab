"""Which file is which assignment's program, and how to call it."""
