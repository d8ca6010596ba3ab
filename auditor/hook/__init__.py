"""The static pass over a working tree, as `auditor check` and pre-commit run it. It imports nothing heavy."""
