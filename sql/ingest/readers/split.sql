-- One row per piece of a text that is not blank. A text without pieces keeps one empty row.
WITH cut AS (
    SELECT *, list_filter(
        regexp_split_to_array(coalesce(text, ''), {separator}),
        lambda piece: regexp_matches(piece, '[^\s\pZ]')
    ) AS pieces
    FROM batch
), padded AS (
    SELECT * EXCLUDE (text, pieces), id IS NOT NULL AND len(pieces) > 0 AS numbered,
        if(len(pieces) > 0, pieces, ['']) AS pieces
    FROM cut
)
SELECT
    * EXCLUDE (pieces, numbered),
    trim(unnest(pieces), chr(10) || chr(13)) AS text,
    unnest(list_transform(pieces, lambda piece, position: if(numbered, position, NULL))) AS piece
FROM padded;
