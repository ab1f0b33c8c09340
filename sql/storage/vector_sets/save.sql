-- Make fitted(position, word, count, vector) the set's vectors, and note what that changes.
DELETE FROM _store.vector_changes WHERE name = $name;

INSERT INTO _store.vector_changes BY NAME
WITH before AS (SELECT word, count FROM _store.vector_words WHERE name = $name)
SELECT $name AS name, word, 'new' AS change, count
FROM fitted ANTI JOIN before USING (word)
WHERE EXISTS (FROM before)
UNION ALL
SELECT $name, word, 'lost', count FROM before ANTI JOIN fitted USING (word);

INSERT INTO _store.vector_changes
SELECT $name, word, 'moved', count, neighbors_kept, gained, lost
FROM (
    SELECT unnest(from_json(
        $moves,
        '[{"word": "VARCHAR", "neighbors_kept": "DOUBLE", "gained": ["VARCHAR"], "lost": ["VARCHAR"]}]'
    ), max_depth := 2)
)
JOIN fitted USING (word);

DELETE FROM _store.vector_state WHERE name = $name;
DELETE FROM _store.vector_words WHERE name = $name;
INSERT INTO _store.vector_words SELECT $name, position, word, count FROM fitted;

CREATE OR REPLACE TABLE {table} (word VARCHAR, vector FLOAT[{dim}]);
INSERT INTO {table} SELECT word, vector FROM fitted;
