-- The documents of format 1, with today's columns. Their tokens are still lists.
SELECT *, NULL::BOOLEAN AS named, NULL::VARCHAR[] AS events, rowid::INTEGER AS number FROM _store.documents
UNION ALL
SELECT *, NULL, NULL, (rowid + (SELECT coalesce(max(rowid), -1) + 1 FROM _store.documents))::INTEGER
FROM _store.recent_documents
