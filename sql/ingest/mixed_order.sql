-- At most one row: a group that has events both with an order and without one.
SELECT id FROM ({events})
WHERE mark IS NOT NULL
GROUP BY id
HAVING count(DISTINCT starts_with(mark, '#') AND NOT starts_with(mark, '#?')) > 1
LIMIT 1;
