-- At most one row: how many paths have different texts in different stores, and one of them.
WITH pieces AS (
    SELECT store_number, id AS record, id || coalesce('#' || piece, '') AS id, digest::UUID AS digest, identity
    FROM {staged}
    WHERE id IS NOT NULL
    UNION ALL
    SELECT -1, coalesce(record, id), id, digest, identity FROM _store.all_documents
), versions AS (
    SELECT record, bool_or(identity = 'path') AS is_path, bit_xor(hash(id, digest)) AS version
    FROM pieces
    GROUP BY record, store_number
)
SELECT count(*), min(record)
FROM (SELECT record FROM versions GROUP BY record HAVING bool_or(is_path) AND min(version) <> max(version))
HAVING count(*) > 0;
