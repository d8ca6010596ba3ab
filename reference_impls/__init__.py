"""Reference implementations of the assignments, each behind the `Task` protocol."""
