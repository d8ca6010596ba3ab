"""The staff's side of an assignment of functions: the solution, its answers, and the course file that it gives."""
