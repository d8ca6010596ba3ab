"""The recommender: algorithm, file format, comparison and test data."""
