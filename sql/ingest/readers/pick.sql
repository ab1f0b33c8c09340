-- One row per record: the fields that make a document.
SELECT
    row,
    {source} AS source,
    nullif(trim(({id})::VARCHAR, ' ' || chr(9) || chr(160)), '') AS id,
    {text} AS text,
    ({metadata})::VARCHAR AS metadata
FROM batch;
