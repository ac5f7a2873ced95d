"""Counting tokens, and comparing two costs with as little counting as possible."""
