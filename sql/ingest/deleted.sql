-- One row per stored document that goes: its text is replaced, its record no longer has this
-- piece, or its source is among synced(source) and no longer has it.
SELECT id, true AS is_replaced FROM {plan} WHERE action = 'rewrite'
UNION ALL
SELECT id, false
FROM _store.all_documents
WHERE (
    coalesce(record, id) IN (SELECT coalesce(record, id) FROM {plan})
    OR source IN (SELECT source FROM synced) AND identity <> 'fresh'  -- those cannot come again
) AND id NOT IN (SELECT id FROM {plan})
