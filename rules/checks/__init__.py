"""The rules, one rule or one family a file. Each package holds the rules of one kind, and nothing else."""
