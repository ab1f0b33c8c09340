-- One row per collection with duplicates among its long texts.
SELECT collection, count(other) AS repeated, count(*) AS long_texts, mode(other) AS other
FROM {duplicates}
WHERE bytes >= $long
GROUP BY collection
HAVING count(other) > 0
ORDER BY min(position)
