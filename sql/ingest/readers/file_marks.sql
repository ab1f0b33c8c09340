-- One row per source that has events without a place in the order: the mark that they share.
SELECT
    part,
    if($is_ordered, '#?', '#') || left(md5(any_value(source) || bit_xor(md5_number(events::VARCHAR))), 12) AS file_mark
FROM (SELECT part, source, (row, id, item {others}) AS events FROM events WHERE moment IS NULL)
GROUP BY part
