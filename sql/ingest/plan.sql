-- One row per incoming document, and what becomes of it:
--   new, rewrite (other text), relabel (same text; other metadata or source), same, or skip.
WITH latest AS (
    FROM {incoming} WHERE position IN (SELECT max(position) FROM {incoming} GROUP BY id)
)
SELECT
    latest.*,
    CASE
        WHEN stored.id IS NULL THEN 'new'
        WHEN stored.digest <> latest.digest THEN 'rewrite'
        WHEN stored.metadata::VARCHAR IS DISTINCT FROM latest.metadata
            OR stored.source <> latest.source THEN 'relabel'
        ELSE 'same'
    END AS action,
    action = 'relabel' OR action = 'same' AND (
        (stored.identity, stored.split, stored.named, stored.events)
        IS DISTINCT FROM (latest.identity, latest.split, latest.named, latest.events)
    ) AS is_updated,
    stored.id IS NOT NULL AND stored.record IS DISTINCT FROM latest.record AS collides
FROM latest
LEFT JOIN {documents} AS stored ON stored.id = latest.id
