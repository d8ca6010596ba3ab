"""The view of a project's documents: what they say, who wrote them, and which program they are about."""
