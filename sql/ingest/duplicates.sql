-- Input without ids is judged a collection at a time: a table, a file of lines, or a folder.
CREATE OR REPLACE TEMP TABLE collected AS
SELECT
    position, digest, bytes, action, source,
    if(identity = 'path', origin, source) AS collection,
    min(position) OVER (PARTITION BY turn, collection) AS start,
    row_number() OVER (PARTITION BY turn, collection, digest ORDER BY position) AS copy
FROM plan
WHERE identity <> 'given' AND NOT blank;

-- One row per new document whose text another source has, in the store or earlier in this add.
CREATE OR REPLACE TEMP TABLE duplicates AS
WITH elsewhere AS (
    SELECT digest, source, count(*) AS copies, -1 AS start
    FROM _store.all_documents
    WHERE digest IN (SELECT digest FROM collected WHERE action = 'new')
        AND id NOT IN (SELECT id FROM selected)
        AND id NOT IN (SELECT id FROM plan WHERE identity = 'path')
    GROUP BY ALL
    UNION ALL
    SELECT digest, min(source), count(*), start
    FROM collected
    WHERE start < (SELECT max(start) FROM collected)
    GROUP BY digest, start
)
SELECT position, min(elsewhere.source) AS other
FROM collected
JOIN elsewhere USING (digest)
WHERE action = 'new' AND elsewhere.source <> collected.source
    AND elsewhere.start < collected.start AND copy <= copies
GROUP BY position;

-- One row per collection with duplicates among its long texts.
SELECT collection, count(other), count(*), mode(other)
FROM collected
LEFT JOIN duplicates USING (position)
WHERE bytes >= $long
GROUP BY collection
HAVING count(other) > 0
ORDER BY min(position);
