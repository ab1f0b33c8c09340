-- Up to three words with vectors that are spelled nearly like $word, the likeliest first.
SELECT word
FROM _store.vector_words
WHERE name = $name AND word <> $word AND abs(length(word) - length($word)) <= 2
    AND (lower(word) = lower($word) OR damerau_levenshtein(word, $word) <= 1 + (strlen($word) > 5)::INTEGER)
ORDER BY damerau_levenshtein(lower(word), lower($word)), count DESC, word
LIMIT 3;
