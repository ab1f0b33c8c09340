-- At most one row: a number that the documents write in more than one way, such as 1.1 and 1.10.
SELECT min(value) FROM (SELECT DISTINCT {value} AS value FROM _store.all_documents)
WHERE regexp_matches(value, '\.\d*[1-9]')
GROUP BY try_cast(value AS DOUBLE)
HAVING count(*) > 1
LIMIT 1;
