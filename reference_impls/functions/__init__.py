"""A task whose cases are calls of functions, and whose answers are what the staff's solution returns."""
