-- The postings of documents whose tokens are lists, as in format 1.
SELECT word_id, number, count(*)::INTEGER AS count, any_value(token_count)::INTEGER AS length
FROM (SELECT number, token_count, unnest(tokens) AS word_id FROM {documents})
GROUP BY word_id, number
ORDER BY word_id, number
