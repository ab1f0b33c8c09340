-- At most one row: how many staged rows gave way to a later turn's other text, and one id.
SELECT count(*), min(staged.id)
FROM staged
JOIN (SELECT coalesce(record, id) AS id, max(turn) AS turn FROM plan GROUP BY ALL) AS winners
    ON winners.id = staged.id AND winners.turn > staged.turn
ANTI JOIN plan ON coalesce(plan.record, plan.id) = staged.id AND plan.digest = staged.digest::UUID
HAVING count(*) > 0;
