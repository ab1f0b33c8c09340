"""Find documents, and the passages in them that match."""
