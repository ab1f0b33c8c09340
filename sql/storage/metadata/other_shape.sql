-- At most one row: a value whose digits do not line up with those of $given, so that their order as
-- text says nothing. 2020-03 lines up with 2020-01-31, but 9 does not with 10.
WITH shapes AS (
    SELECT
        value,
        regexp_replace(regexp_replace(value, '\D+|$', ' ', 'g'), '\d', '0', 'g') AS shape,
        regexp_replace(regexp_replace($given, '\D+|$', ' ', 'g'), '\d', '0', 'g') AS given_shape
    FROM (SELECT {value} AS value FROM _store.all_documents)
)
SELECT value FROM shapes
WHERE NOT (starts_with(shape, given_shape) OR starts_with(given_shape, shape))
LIMIT 1;
