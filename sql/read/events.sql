-- One row per event.
SELECT
    {part} AS part, {source} AS source, row,
    nullif(trim({id}), '') AS id,
    nullif({item}, '') AS item,
    nullif(trim(({order})::VARCHAR), '') AS moment
    {others}
FROM batch;
