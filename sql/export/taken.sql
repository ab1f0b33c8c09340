-- One row per table that an export would replace, but that no export made.
SELECT table_name FROM duckdb_tables()
WHERE lower(schema_name) = lower($schema) AND lower(table_name) IN ('vectors', 'neighbors')
    AND comment IS DISTINCT FROM $mark;
