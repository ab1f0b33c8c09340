-- One row per metadata key that any document has.
SELECT DISTINCT unnest(json_keys(metadata)) AS key FROM _store.all_documents ORDER BY key;
