-- One row per document, with a token list turned into text. Tokens are joined by spaces, unless
-- one of them has a space itself.
WITH cleaned AS (
    SELECT text, list_filter(tokens, lambda token: token <> '') AS tokens FROM batch
), joined AS (
    SELECT text, len(tokens) AS size, array_to_string(tokens, chr(31)) AS marked FROM cleaned
)
SELECT
    CASE
        WHEN size > 0 AND contains(marked, ' ') THEN marked
        WHEN size > 0 THEN replace(marked, chr(31), ' ')
        ELSE text
    END AS text,
    if(size > 0, if(contains(marked, ' '), chr(31), ' '), NULL) AS separator,
    coalesce(strlen(marked) - strlen(replace(marked, chr(31), '')) >= greatest(size, 1), false)
        AS has_separator
FROM joined;
