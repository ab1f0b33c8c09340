-- One row: how much the tables that fold hold.
SELECT
    (SELECT count(*) FROM _store.pairs),
    (SELECT count(*) FROM _store.recent_pairs),
    (SELECT count(*) FROM _store.recent_words);
