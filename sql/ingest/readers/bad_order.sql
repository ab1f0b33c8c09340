-- At most one row: an event whose place in the order is neither a number nor an ISO date or time.
SELECT source, row, written FROM events
WHERE moment IS NOT NULL AND try_cast(moment AS DOUBLE) IS NULL AND try_cast(moment AS TIME) IS NULL
    AND NOT (regexp_matches(moment, '^\d{4}') AND try_cast(moment AS TIMESTAMPTZ) IS NOT NULL)
LIMIT 1;
