"""Prose, blocks and listings, and how they become Markdown and HTML."""
