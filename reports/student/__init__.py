"""A student's report: what the record has to say, in the order in which it is read."""
