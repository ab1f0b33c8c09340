"""Functions over a `Store` or `Vectors`: evaluation, phrases, comparison, senses and drift."""
