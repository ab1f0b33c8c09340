-- At most one row: an id that comes twice with different texts, and the two places.
SELECT
    min(coalesce(record, id)),
    arg_min(source || coalesce(', row ' || source_row, ''), position),
    arg_max(source || coalesce(', row ' || source_row, ''), position)
FROM {incoming}
WHERE identity IN ('given', 'path')
GROUP BY id
HAVING min(digest) <> max(digest) OR min(coalesce(record, id)) <> max(coalesce(record, id))
ORDER BY min(position)
LIMIT 1;
