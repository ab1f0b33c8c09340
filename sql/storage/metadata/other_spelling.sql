-- At most one row: a value that is the same number as $given, but is written otherwise.
SELECT value FROM (SELECT {value} AS value FROM _store.all_documents)
WHERE value <> $given AND try_cast(value AS DOUBLE) = try_cast($given AS DOUBLE)
LIMIT 1;
