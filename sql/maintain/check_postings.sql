-- One sentence per document whose postings differ from a recount's.
WITH signed AS (
    SELECT *, 1 AS sign FROM _store.all_postings UNION ALL SELECT *, -1 FROM {recounted}
), wrong AS (
    SELECT number FROM signed GROUP BY number
    HAVING sum(sign * hash(word_id, count, length)::HUGEINT) <> 0
)
SELECT if(
    id IS NULL,
    'The search index lists a document that is gone.',
    format('Document ''{0}'': the search index differs from its tokens.', id)
) AS sentence
FROM wrong LEFT JOIN _store.all_documents USING (number)
GROUP BY sentence ORDER BY sentence LIMIT 10;
