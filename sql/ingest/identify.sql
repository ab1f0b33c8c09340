-- One row per staged row that stands, with its document's id. A later turn's record replaces all
-- pieces of an earlier one. Blank rows without an id of their own are not documents.
CREATE OR REPLACE TEMP TABLE incoming AS
WITH numbered AS (
    SELECT *, row_number() OVER (PARTITION BY turn, source, digest ORDER BY position) AS copy
    FROM staged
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
{last_turn};
