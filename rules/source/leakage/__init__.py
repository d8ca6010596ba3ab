"""Follows the rows of a data set through a program, to find where held-out rows influence training."""
