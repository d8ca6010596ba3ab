"""Static rules that hold documents against the code."""
