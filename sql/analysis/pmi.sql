-- One row per row of batch(weight, by_word, by_context): its PMI.
SELECT _store.pmi_of(weight, by_word, by_context, {total})::FLOAT FROM batch
