-- One row per event.
SELECT
    {part} AS part, {source} AS source, row,
    nullif(trim({id}), '') AS id,
    -- pandas saves whole numbers as 10.0 as soon as one is missing.
    nullif(if(
        bool_and(regexp_full_match({item}, '(-?\d+\.0)?')) OVER (), regexp_replace({item}, '\.0$', ''), {item}
    ), '') AS item,
    nullif(trim(({order})::VARCHAR), '') AS written,
    if(written ILIKE '%m', coalesce(try_strptime(  -- a cast would pass over AM and PM
        upper(written), ['%Y-%m-%d %I:%M:%S %p', '%Y-%m-%d %I:%M %p', '%I:%M:%S %p', '%I:%M %p']
    )::VARCHAR, 'unreadable'), written) AS moment
    {others}
FROM batch;
