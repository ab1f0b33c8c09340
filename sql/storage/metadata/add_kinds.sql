-- Add counted kinds to the store's. A key that no document has any more leaves no trace.
MERGE INTO _store.metadata_kinds AS stored
USING (SELECT key, kind, sum(documents) AS documents FROM {counted} GROUP BY ALL) AS change
ON stored.key = change.key AND stored.kind = change.kind
WHEN MATCHED AND stored.documents + change.documents = 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET documents = stored.documents + change.documents
WHEN NOT MATCHED AND change.documents <> 0 THEN INSERT VALUES (change.key, change.kind, change.documents);
