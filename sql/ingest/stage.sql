-- No rows, but the columns of the input without its text.
SELECT
    0::BIGINT AS position, 0 AS store_number, '' AS id, 0 AS piece, '' AS digest, 0::BIGINT AS bytes,
    false AS blank, '' AS metadata, '' AS origin, '' AS source, 0::BIGINT AS source_row,
    '' AS identity, '' AS split, false AS named, [''] AS events
LIMIT 0
