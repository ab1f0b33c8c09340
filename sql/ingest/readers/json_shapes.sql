-- One row per list of keys that lines have, with the position of the first such line.
-- Lines that are not JSON objects have NULL for keys.
SELECT try(if(starts_with(line, '{'), json_keys(line), NULL)) AS keys, min(position) AS first
FROM (SELECT line, row_number() OVER () - 1 AS position FROM batch)
WHERE line IS NOT NULL
GROUP BY keys
ORDER BY first;
