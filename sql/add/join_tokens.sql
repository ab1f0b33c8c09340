-- One row per document, with a token list turned into text. Tokens are joined by spaces, unless
-- one of them has a space itself.
WITH cleaned AS (
    SELECT text, list_filter(tokens, lambda token: token <> '') AS tokens FROM batch
), separated AS (
    SELECT *, if(contains(array_to_string(tokens, ''), ' '), chr(31), ' ') AS separator FROM cleaned
)
SELECT
    if(len(tokens) > 0, array_to_string(tokens, separator), text) AS text,
    if(len(tokens) > 0, separator, NULL) AS separator,
    coalesce(contains(array_to_string(tokens, ''), chr(31)), false) AS has_separator
FROM separated;
