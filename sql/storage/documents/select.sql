-- One row per document, among some, that meets a user's condition. That cannot see the label.
SELECT documents.id, documents."#" AS number, (
{label}
) AS label
FROM (
    FROM (
        SELECT id, text, source, metadata, number AS "#" {columns} FROM {documents} WHERE {among}
    ) AS documents
    WHERE (
{where}
    )
) AS documents
