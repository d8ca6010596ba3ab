"""Repairs that are borrowed from right programs: the staff's solution, classmates' work, or a model's answer."""
