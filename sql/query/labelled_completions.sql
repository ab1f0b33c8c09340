-- Up to ten items that start with $start or have it in their name, the commonest first.
SELECT word, count FROM unigrams
WHERE starts_with(lower(word), lower($start)) OR word IN (
    SELECT item::VARCHAR FROM (SELECT #1 AS item, #2 AS label FROM main.labels)
    WHERE contains(lower(label::VARCHAR), lower($start))
)
ORDER BY count DESC, word
LIMIT 10;
