-- The words of format 1, each with its number of documents.
SELECT word_id, word, words.count, coalesce(listed.documents, 0) AS documents
FROM _store.all_words AS words
LEFT JOIN (SELECT word_id, count(*) AS documents FROM {postings} GROUP BY word_id) AS listed USING (word_id)
