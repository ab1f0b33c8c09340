-- Keep the rows of taken(word, vector) that a set does not have yet.
INSERT INTO _store.prior_words
SELECT $name, word, vector
FROM taken
ANTI JOIN (SELECT word FROM _store.prior_words WHERE name = $name) USING (word)
