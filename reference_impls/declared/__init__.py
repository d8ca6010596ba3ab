"""A task that a course file declares: any command, with expected outputs and a way to compare them."""
