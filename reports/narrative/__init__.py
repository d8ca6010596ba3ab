"""What the report says, section by section, from the record alone."""
