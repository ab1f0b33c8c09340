-- Keep the earlier vectors of moved(word), from which its earlier neighbours are found on request.
INSERT INTO _store.vector_changes BY NAME
SELECT $name AS name, word, 'moved' AS change, count, vector::FLOAT[] AS previous
FROM {table}
JOIN moved USING (word)
