-- One row per document that meets a user's condition.
CREATE OR REPLACE TEMP TABLE selected AS
SELECT documents.id, (
{label}
) AS label
FROM (SELECT id, text, source, metadata FROM _store.all_documents) AS documents
JOIN (SELECT id AS _document {columns} FROM _store.all_documents) AS meta
    ON meta._document = documents.id
WHERE (
{where}
);
