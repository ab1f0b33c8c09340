-- One sentence per document, word or set that breaks a rule of the tables.
(
    SELECT format('Document ''{0}'' is stored {1} times.', id, count(*))
    FROM _store.all_documents GROUP BY id HAVING count(*) > 1 LIMIT 10
) UNION ALL (
    SELECT format('Document ''{0}'' was changed after it was counted.', id)
    FROM _store.all_documents
    WHERE digest IS DISTINCT FROM ({digest})::UUID OR token_count IS DISTINCT FROM {length}
    LIMIT 10
) UNION ALL (
    SELECT format('Word ''{0}'' is stored {1} times.', word, count(*))
    FROM _store.all_words GROUP BY word HAVING count(*) > 1 LIMIT 10
) UNION ALL (
    SELECT format('Documents ''{0}'' and ''{1}'' have one number.', min(id), max(id))
    FROM {documents} GROUP BY number HAVING count(*) > 1 LIMIT 10
);
