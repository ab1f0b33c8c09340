"""From input to stored documents and counts."""
