-- One row per document with a label, numbered by slice, stratum and source record.
-- The pieces of a split record without an id have their source, row and metadata in common.
WITH keyed AS (
    SELECT
        id, digest, token_count, labels.label, strata.label AS stratum,
        coalesce(record, if(split = 'file', id, concat_ws(' ', source, source_row, metadata))) AS record
    FROM {labels} AS labels
    JOIN {strata} AS strata USING (id)
    JOIN _store.all_documents USING (id)
    WHERE labels.label IS NOT NULL
), ranked AS (
    SELECT *, min(digest) OVER (PARTITION BY record) AS content FROM keyed
)
SELECT
    id, digest, token_count, label,
    dense_rank() OVER (ORDER BY label) - 1 AS slice,
    dense_rank() OVER (ORDER BY stratum) - 1 AS stratum,
    dense_rank() OVER (ORDER BY content, label, stratum, record) - 1 AS record
FROM ranked
