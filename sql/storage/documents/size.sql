-- One row: the number of documents and of tokens.
SELECT count(*) AS documents, coalesce(sum(token_count), 0) AS tokens FROM _store.all_documents;
