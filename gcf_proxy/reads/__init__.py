"""Answer a model's request for part of a stored result."""
