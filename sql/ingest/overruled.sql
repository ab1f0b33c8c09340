-- At most one row: how many staged rows gave way to a later one with their id, and one such id.
SELECT count(*), min(staged.id)
FROM {staged} AS staged
ANTI JOIN {plan} AS plan
    ON coalesce(plan.record, plan.id) = staged.id
    AND plan.digest = staged.digest::UUID
    AND plan.metadata IS NOT DISTINCT FROM staged.metadata
WHERE staged.id IS NOT NULL
HAVING count(*) > 0;
