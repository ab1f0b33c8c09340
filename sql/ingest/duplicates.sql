-- One row per document without an id. For a new one whose text another source has, in the store or
-- earlier in this add, other is that source. A collection is a table, a file of lines, or a folder.
WITH collected AS MATERIALIZED (
    SELECT
        position, digest, bytes, action, source,
        if(identity = 'path', origin, source) AS collection,
        min(position) OVER (PARTITION BY store_number, collection) AS start,
        row_number() OVER (PARTITION BY store_number, collection, digest ORDER BY position) AS copy
    FROM {plan}
    WHERE identity <> 'given' AND NOT blank
), elsewhere AS (
    SELECT digest, source, count(*) AS copies, -1 AS start
    FROM _store.all_documents
    WHERE digest IN (SELECT digest FROM collected WHERE action = 'new')
        AND id NOT IN (SELECT id FROM {deleted})
        AND id NOT IN (SELECT id FROM {plan} WHERE identity = 'path')
    GROUP BY ALL
    UNION ALL
    SELECT digest, min(source), count(*), start
    FROM collected
    WHERE start < (SELECT max(start) FROM collected)
    GROUP BY digest, start
), duplicates AS (
    SELECT position, min(elsewhere.source) AS other
    FROM collected
    JOIN elsewhere USING (digest)
    WHERE action = 'new' AND elsewhere.source <> collected.source
        AND elsewhere.start < collected.start AND copy <= copies
    GROUP BY position
)
SELECT position, collection, bytes, other FROM collected LEFT JOIN duplicates USING (position)
