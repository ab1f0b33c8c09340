-- One row per context that $a and $b share, or that belongs to one of them: $k of each kind.
WITH of_a AS (SELECT context, weight, pmi FROM pmi WHERE word = $a),
of_b AS (SELECT context, weight, pmi FROM pmi WHERE word = $b),
joined AS (
    SELECT
        context,
        coalesce(of_a.weight, 0) AS weight_a,
        coalesce(of_b.weight, 0) AS weight_b,
        least(coalesce(of_a.pmi, 0), coalesce(of_b.pmi, 0)) AS lower_pmi,
        sum(of_a.weight) OVER () AS total_a,
        sum(of_b.weight) OVER () AS total_b
    FROM of_a FULL JOIN of_b USING (context)
), ratios AS (
    SELECT *, (weight_a / total_a + 1 / (total_a + total_b)) / (weight_b / total_b + 1 / (total_a + total_b)) AS ratio
    FROM joined
    WHERE context NOT IN ($a, $b)
), scored AS (
    -- Each score grows with the weight too, or contexts seen once would win.
    SELECT *, 'shared' AS kind, lower_pmi * ln(1 + least(weight_a, weight_b)) AS score
    FROM ratios WHERE ratio BETWEEN 1 / 4 AND 4
    UNION ALL SELECT *, 'more_a', ln(ratio) * ln(1 + weight_a) FROM ratios WHERE ratio > 1.5
    UNION ALL SELECT *, 'more_b', -ln(ratio) * ln(1 + weight_b) FROM ratios WHERE ratio < 1 / 1.5
)
SELECT kind, context, weight_a, weight_b, ratio
FROM scored
WHERE score > 0
QUALIFY row_number() OVER (PARTITION BY kind ORDER BY score DESC, context) <= $k
ORDER BY kind, score DESC, context;
