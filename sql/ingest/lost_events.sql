-- One row per stored group with events that batch lacks, and their number. Events are told apart by
-- their moments only where both sides have them.
WITH events AS (
    SELECT *, bool_and(coalesce(NOT starts_with(mark, '#'), false)) OVER (PARTITION BY id) AS has_moments
    FROM ({events})
), missing AS (
    SELECT id, sum(if(is_stored, 1, -1)) AS events
    FROM events
    GROUP BY id, item, if(has_moments, mark, NULL)
    HAVING sum(if(is_stored, 1, -1)) > 0
)
SELECT id, sum(missing.events)
FROM missing
GROUP BY id
ORDER BY id;
