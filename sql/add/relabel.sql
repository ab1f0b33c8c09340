-- Give documents whose text stays the same their new metadata and source.
UPDATE {table} AS stored SET
    metadata = plan.metadata, source = plan.source, source_row = plan.source_row,
    identity = plan.identity, split = plan.split
FROM plan
WHERE plan.action = 'relabel' AND plan.id = stored.id;
