-- Forget a set of vectors. Its rows in refreshes stay.
DELETE FROM _store.vector_sets WHERE name = $name;
DELETE FROM _store.vector_words WHERE name = $name;
DELETE FROM _store.vector_changes WHERE name = $name;
DROP TABLE IF EXISTS {table};
CREATE TABLE IF NOT EXISTS vectors (word VARCHAR, vector FLOAT[1]);
