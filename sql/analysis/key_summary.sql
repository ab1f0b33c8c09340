-- One row about a column of metadata values.
WITH counted AS (SELECT {column} AS value, count(*) AS n FROM {table} WHERE {column} IS NOT NULL GROUP BY 1)
SELECT
    coalesce(sum(n), 0) AS documents,
    count(*) AS "distinct",
    min(value)::VARCHAR AS lowest,
    max(value)::VARCHAR AS highest,
    (
        SELECT coalesce(list(value::VARCHAR ORDER BY n DESC, value), [])
        FROM (FROM counted WHERE length(value::VARCHAR) <= 200 ORDER BY n DESC, value LIMIT 20)
    ) AS commonest
FROM counted;
