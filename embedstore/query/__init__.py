"""Answers from a store: its state, word arithmetic and document search."""
