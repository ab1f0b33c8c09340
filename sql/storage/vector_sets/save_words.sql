-- Record projected(word, count, changed) as the words whose vectors were just written, and note
-- which are new, and which of dropped(word) are lost.
INSERT INTO _store.vector_changes BY NAME
WITH before AS (SELECT word, count FROM _store.vector_words WHERE name = $name)
SELECT $name AS name, word, 'new' AS change, count
FROM projected ANTI JOIN before USING (word)
WHERE EXISTS (FROM before)
UNION ALL
SELECT $name, word, 'lost', count FROM before SEMI JOIN dropped USING (word) ANTI JOIN projected USING (word);

DELETE FROM _store.vector_words
WHERE name = $name AND word IN (SELECT word FROM projected UNION ALL FROM dropped);
INSERT INTO _store.vector_words BY NAME
SELECT $name AS name, word, count, changed, solved_count FROM projected;
