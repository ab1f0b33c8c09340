-- The table that holds a set of vectors.
CREATE OR REPLACE MACRO _store.vector_table(name) AS
CASE WHEN lower(name) = 'default' THEN 'vectors' ELSE '"vectors_' || lower(name) || '"' END;
