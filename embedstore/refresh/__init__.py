"""From counts to stored vectors."""
