-- One row: how much the tables that fold hold.
SELECT
    (SELECT count(*) FROM _store.pairs) AS pairs,
    (SELECT count(*) FROM _store.recent_pairs) AS recent_pairs,
    (SELECT count(*) FROM _store.recent_words) AS recent_words
