-- Settle the kind of each value of kinds.sql that may be a date as people type them.
UPDATE {counted} AS counted SET kind = written.kind
FROM (
    SELECT value, CASE
        WHEN _zoned_time(value) IS NOT NULL THEN 'written zoned time'
        WHEN day_first IS NULL AND month_first IS NULL THEN 'text'
        ELSE CASE
            WHEN day_first = month_first THEN 'written'
            WHEN day_first IS NULL THEN 'month-first'
            WHEN month_first IS NOT NULL THEN 'either-first'
            WHEN regexp_matches(value, '\d{4}') THEN 'day-first'
            ELSE 'day-or-year-first'
        END || if(contains(value, ':'), ' time', ' date')
    END AS kind
    FROM (
        SELECT value, _written_time(value, true) AS day_first, _written_time(value, false) AS month_first
        FROM (SELECT DISTINCT unsettled AS value FROM {counted} WHERE unsettled IS NOT NULL)
    )
) AS written
WHERE written.value = counted.unsettled;
