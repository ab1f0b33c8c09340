"""Exact counts of words and pairs, and the one way they get into a store's tables."""
