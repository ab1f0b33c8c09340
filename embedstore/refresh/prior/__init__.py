"""Pretrained vectors: where they come from, what a set took of them, and the blend."""
