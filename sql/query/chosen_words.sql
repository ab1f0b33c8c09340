-- One row per word of a set that meets a user's condition on word and count.
SELECT word FROM (SELECT word, count FROM _store.vector_words WHERE name = {name}) AS words
WHERE (
{where}
);
