"""The decision tree: algorithm, file format, comparison and test data."""
