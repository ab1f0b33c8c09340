"""Word vectors from your own text, kept exact and up to date in one DuckDB file."""
