-- One row per staged row that stands, with its document's id. A later store's record replaces all
-- pieces of an earlier one's. Blank rows without an id of their own are not documents.
WITH numbered AS (
    SELECT *, row_number() OVER (PARTITION BY store_number, source, digest ORDER BY position) AS copy
    FROM {staged}
    WHERE id IS NOT NULL OR NOT blank
), named AS (
    SELECT * REPLACE (
        CASE
            WHEN id IS NOT NULL THEN id || coalesce('#' || piece, '')
            WHEN identity = 'content' THEN md5(source || chr(10) || digest || copy)
            ELSE md5($salt || position)
        END AS id,
        digest::UUID AS digest
    ), if(piece IS NULL, NULL, id) AS record
    FROM numbered
)
FROM named
QUALIFY NOT {is_merge} OR store_number = max(store_number) OVER (PARTITION BY coalesce(record, id))
