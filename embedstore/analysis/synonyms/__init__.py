"""Pairs of words that may stand for each other: how they are found, scored and reviewed."""
