-- No rows, but the columns of the pairs.
FROM _store.pairs LIMIT 0
