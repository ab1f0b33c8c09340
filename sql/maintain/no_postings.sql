-- No rows, but the columns of a recount's postings.
FROM _store.postings LIMIT 0
