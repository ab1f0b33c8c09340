-- The readable face of the counts. It depends on the settings, so a rebuild creates it again.

-- Rows that add up to each pair's weight, in both directions.
CREATE OR REPLACE VIEW _store.directed_pairs AS
SELECT word_id, context_id, weight FROM _store.pairs
UNION ALL
SELECT word_id, context_id, weight FROM _store.recent_pairs
UNION ALL
SELECT context_id, word_id, weight FROM _store.pairs
WHERE {symmetric} AND word_id <> context_id
UNION ALL
SELECT context_id, word_id, weight FROM _store.recent_pairs
WHERE {symmetric} AND word_id <> context_id;

-- One row per word and context that occur together. Grouping comes last, so that a filter on
-- either word reaches the scan of the pairs.
CREATE OR REPLACE VIEW _store.named_pairs AS
SELECT
    words.word,
    contexts.word AS context,
    sum(pairs.weight) AS weight,
    any_value(words.word_total) AS word_total,
    any_value(contexts.context_total) AS context_total
FROM _store.directed_pairs AS pairs
JOIN _store.all_words AS words ON words.word_id = pairs.word_id
JOIN _store.all_words AS contexts ON contexts.word_id = pairs.context_id
GROUP BY words.word, contexts.word
HAVING sum(pairs.weight) <> 0;

CREATE OR REPLACE VIEW skipgrams AS
SELECT word, context, weight::DOUBLE / {weight_unit} AS weight FROM _store.named_pairs;

CREATE OR REPLACE VIEW pmi AS
SELECT
    word,
    context,
    pairs.weight::DOUBLE / {weight_unit} AS weight,
    _store.pmi_of(
        pairs.weight, word_total, context_total, (SELECT sum(word_total) FROM _store.all_words)
    ) AS pmi
FROM _store.named_pairs AS pairs;
