-- One row per line that many documents have among other lines, and that still counts.
SELECT line, count(DISTINCT id) AS documents, count(*) AS count
FROM (
    SELECT id, {trimmed} AS line
    FROM (
        SELECT id, unnest(string_split(text, chr(10))) AS written
        FROM _store.all_documents
        WHERE separator IS NULL AND regexp_matches(text, '\S[^\n]*\n\s*\S')
    )
)
WHERE regexp_matches(line, '[\pL\pN]') AND NOT contains(line, chr(0))
GROUP BY line
HAVING documents >= $min_documents AND NOT ({is_boilerplate})
ORDER BY documents DESC, count DESC, line
