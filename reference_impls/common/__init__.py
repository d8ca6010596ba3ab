"""The `Task` protocols, and the text and error helpers that every layer uses."""
