-- One row per row of listed(word, position): the word's id.
SELECT min(word_id) FROM listed JOIN _store.all_words USING (word) GROUP BY position ORDER BY position;
