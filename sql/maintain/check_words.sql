-- One sentence per word whose stored numbers differ from a recount.
WITH recounted AS (
    SELECT
        word, sum(count) AS count, sum(documents) AS documents,
        sum(word_total) AS word_total, sum(context_total) AS context_total
    FROM {recounted} GROUP BY word
)
SELECT if(
    stored.count IS DISTINCT FROM recounted.count,
    format(
        'Word ''{0}'': the store counts {1}, and the documents hold {2}.',
        word, coalesce(stored.count, 0), coalesce(recounted.count, 0)::BIGINT
    ),
    format('Word ''{0}'': its total weight or its number of documents is wrong.', word)
)
FROM _store.all_words AS stored
FULL JOIN recounted USING (word)
WHERE stored.count IS DISTINCT FROM recounted.count
    OR stored.word_total IS DISTINCT FROM recounted.word_total
    OR stored.context_total IS DISTINCT FROM recounted.context_total
    OR {documents} IS DISTINCT FROM recounted.documents
ORDER BY word
LIMIT 10;
