-- One row per value of a key, in order, perhaps only for those with the most tokens.
SELECT key, key::VARCHAR AS shown, every, row_number() OVER (ORDER BY key) - 1 AS part
FROM (
    SELECT {key} AS key, count(*) OVER () AS every
    FROM {table}
    WHERE {key} IS NOT NULL
    GROUP BY {key}
    ORDER BY sum(tokens) DESC, key
    {limit}
)
