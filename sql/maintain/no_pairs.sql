-- No rows, but the columns of a recount's pairs.
FROM _store.pairs LIMIT 0
