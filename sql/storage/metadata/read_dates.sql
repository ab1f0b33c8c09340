-- One row per distinct value of a key, read as a date. Reading each document's would be slower.
SELECT
    value AS _written,
    coalesce(
        _written_time(value, {day_first})::{type},
        _zoned_time(value)::{type},
        try_cast(value AS {type})
    ) AS _date
FROM (SELECT DISTINCT {value} AS value FROM _store.all_documents);
