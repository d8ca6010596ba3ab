"""The saved audit record, the rubric that grades it, and its renderings."""
