-- One row per document that meets a user's condition, with its labels. `record` is NULL unless it is
-- a piece of one. The pieces of a record without an id have their source, row and metadata in common.
SELECT "#" AS number, "#tokens" AS tokens, "#record" AS record {labels}
FROM (
    FROM (
        SELECT
            id, text, source, metadata, number AS "#", token_count AS "#tokens",
            CASE
                WHEN record IS NOT NULL THEN hash(record)
                WHEN split <> 'file' THEN hash(source, source_row, metadata)
            END AS "#record"
            {columns}
        FROM {documents}
    ) AS documents
    WHERE (
{where}
    )
) AS documents
