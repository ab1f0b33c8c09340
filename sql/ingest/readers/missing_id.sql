-- At most one row: the first place that has a text but no id.
SELECT row FROM batch
WHERE id IS NULL AND NOT regexp_full_match(text::VARCHAR, '[\s\pZ]*|\[\]')
LIMIT 1;
