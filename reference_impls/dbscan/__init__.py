"""DBSCAN: algorithm, file format, comparison and test data."""
