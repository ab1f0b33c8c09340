"""Maths over arrays, and the threads that run it. Nothing here knows of a store or of text."""
