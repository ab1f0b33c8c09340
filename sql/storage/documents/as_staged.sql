-- A stored document as the row that it was staged from.
text, separator, source, source_row, metadata::VARCHAR AS metadata, identity, split, named, events,
coalesce(record, id) AS id,
if(record IS NULL, NULL, substr(id, length(record) + 2)::INTEGER) AS piece,
source AS origin
