"""The rules, one a file. Each package holds the rules of one kind, and nothing else."""
