-- One row per listed word that has contexts with a vector but no column: their weighted mean.
WITH terms AS (
    SELECT pairs.word, weight, unnest(vector) AS value, generate_subscripts(vector, 1) AS axis
    FROM (FROM skipgrams WHERE word IN ({words})) AS pairs
    JOIN {table} AS contexts ON contexts.word = pairs.context
    ANTI JOIN (FROM _store.axis_words WHERE name = $name) AS columns ON columns.word = pairs.context
), means AS (
    SELECT word, axis, sum(value * weight) / sum(weight) AS value FROM terms GROUP BY ALL
)
SELECT word, list(value ORDER BY axis)::FLOAT[{dim}] AS vector
FROM means
GROUP BY word
HAVING bool_or(value <> 0)
