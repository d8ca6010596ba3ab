"""What the one search needs to know of each language: its texts, its edits, and how to run and trace a candidate."""
