-- One row: the numbers of an AddReport.
SELECT
    count(*) FILTER (action = 'new' AND NOT blank) AS added,
    count(*) FILTER (action = 'rewrite' OR (action = 'relabel' AND NOT blank)) AS replaced,
    count(*) FILTER (action = 'same' AND NOT blank) AS unchanged,
    count(*) FILTER (action <> 'rewrite' AND blank)
        + (SELECT count(*) FROM {staged} WHERE id IS NULL AND blank) AS empty,
    count(*) FILTER (action = 'skip') AS skipped,
    (SELECT count(*) FROM {deleted} WHERE NOT is_replaced) AS removed
FROM {plan}
