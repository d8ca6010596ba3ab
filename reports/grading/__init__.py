"""All that decides a mark. It reads the record alone, and runs nothing."""
