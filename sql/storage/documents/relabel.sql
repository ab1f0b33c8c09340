-- Give documents whose text stays the same their new metadata, and the way that they were now read.
UPDATE {table} AS stored SET
    metadata = plan.metadata, source = plan.source, source_row = plan.source_row,
    identity = plan.identity, split = plan.split, named = plan.named, events = plan.events
FROM {changes} AS plan
WHERE plan.id = stored.id;
