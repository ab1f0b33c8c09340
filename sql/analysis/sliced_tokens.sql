-- One row per sliced document with its tokens, record by record.
SELECT id, slice, record, stratum, tokens
FROM {sliced}
JOIN (SELECT id, tokens FROM _store.all_documents) USING (id)
ORDER BY record, digest, id
