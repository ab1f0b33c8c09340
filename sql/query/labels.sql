-- One row per item among $items that has a name in the first two columns of the user's table.
SELECT item::VARCHAR, min(label::VARCHAR)
FROM (SELECT #1 AS item, #2 AS label FROM main.labels)
WHERE item::VARCHAR IN (SELECT unnest($items::VARCHAR[])) AND label IS NOT NULL
GROUP BY ALL;
