"""What students get to check their own work with, and the check that they run on it."""
