"""Gathers a class for the similarity pass: from submissions as they were handed in, or from a class folder."""
