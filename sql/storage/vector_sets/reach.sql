-- One row per listed word that has contexts with a vector but no column: the direction of their
-- weighted mean. It has length 1, as a set with other lengths must be copied to be compared.
WITH terms AS (
    SELECT pairs.word, weight, unnest(vector) AS value, generate_subscripts(vector, 1) AS axis
    FROM (FROM skipgrams WHERE word IN ({words})) AS pairs
    JOIN {table} AS contexts ON contexts.word = pairs.context
    ANTI JOIN (FROM _store.axis_words WHERE name = $name) AS columns ON columns.word = pairs.context
), sums AS (
    SELECT word, axis, sum(value * weight) AS value FROM terms GROUP BY ALL
), lengths AS (
    SELECT word, sqrt(sum(value * value)) AS length FROM sums GROUP BY word
)
SELECT word, list(value / length ORDER BY axis)::FLOAT[{dim}] AS vector
FROM sums JOIN lengths USING (word)
WHERE length > 0
GROUP BY word
