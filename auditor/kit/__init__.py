"""What students get to check their own work with."""
