-- One row: the number of documents and of tokens.
SELECT count(*), coalesce(sum(token_count), 0) FROM _store.all_documents;
