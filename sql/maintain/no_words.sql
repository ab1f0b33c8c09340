-- No rows, but the columns of a recount's words.
SELECT word, count, count AS documents, word_total, context_total FROM _store.words LIMIT 0
