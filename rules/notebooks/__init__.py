"""Whether the outputs that a notebook has saved are what its code gives."""
