-- One row per document that meets a user's condition. The condition cannot see the label.
SELECT documents.id, (
{label}
) AS label
FROM (
    FROM (SELECT id, text, source, metadata {columns} FROM _store.all_documents) AS documents
    WHERE (
{where}
    )
) AS documents
