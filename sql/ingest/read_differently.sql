-- At most one row: a file that is stored under another split, or with other identities.
SELECT stored.source, stored.split, plan.split, stored.identity, plan.identity
FROM (SELECT DISTINCT source, split, identity FROM {plan} WHERE NOT starts_with(source, '<')) AS plan
JOIN _store.all_documents AS stored USING (source)
WHERE (stored.split <> plan.split OR stored.identity <> plan.identity)
    AND stored.source NOT IN (SELECT source FROM synced)
LIMIT 1;
