-- One row: documents added, replaced, unchanged, empty, skipped and removed.
SELECT
    count(*) FILTER (action = 'new' AND NOT blank),
    count(*) FILTER (action = 'rewrite' OR (action = 'relabel' AND NOT blank)),
    count(*) FILTER (action = 'same' AND NOT blank),
    count(*) FILTER (action <> 'rewrite' AND blank)
        + (SELECT count(*) FROM staged WHERE id IS NULL AND blank),
    count(*) FILTER (action = 'skip'),
    (SELECT count(*) FROM selected WHERE NOT replaced),
    count(*) FILTER (is_updated),
    (SELECT count(*) FROM selected)
FROM plan;
