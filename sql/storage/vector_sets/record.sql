-- Note a refresh, and the state of the counts that it read.
DELETE FROM _store.vector_sets WHERE name = $name;
INSERT INTO _store.vector_sets
VALUES ($name, uuid(), $settings, $started_at, $revision, $documents_changed, $tokens_changed);

INSERT INTO refreshes
SELECT $name, $started_at, $settings, $documents, $tokens, count(*), $dim, if(
    $is_update,
    (SELECT arg_max(singular_values, refreshed_at) FROM refreshes WHERE vectors = $name),
    $singular_values::DOUBLE[]
)
FROM _store.vector_words
WHERE name = $name
RETURNING words;
