"""The view of a submission's source that all static rules share."""
