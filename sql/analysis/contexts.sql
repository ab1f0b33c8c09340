-- One row per strong context of $word, among the heaviest twentieth or so of its contexts.
WITH contexts AS (SELECT context, weight, pmi FROM pmi WHERE word = $word AND context <> word)
FROM contexts
QUALIFY row_number() OVER (ORDER BY weight DESC, context) <= greatest(3 * $k, count(*) OVER () / 20)
ORDER BY pmi DESC, context
LIMIT $k;
