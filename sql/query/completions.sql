-- Up to ten words that start with $start, the commonest first.
SELECT word, count FROM unigrams
WHERE starts_with(word, _store.normalize($start)) OR starts_with(lower(word), lower($start))
ORDER BY count DESC, word
LIMIT 10;
