-- One sentence per row of excess(word_id, context_id, weight).
SELECT format(
    'Pair ''{0}'', ''{1}'': the stored weight is {2:g} too {3}.',
    coalesce(words.word, '#' || excess.word_id), coalesce(contexts.word, '#' || excess.context_id),
    abs(weight)::DOUBLE / $weight_unit, if(weight > 0, 'high', 'low')
) AS sentence
FROM excess
LEFT JOIN _store.all_words AS words ON words.word_id = excess.word_id
LEFT JOIN _store.all_words AS contexts ON contexts.word_id = excess.context_id
ORDER BY sentence;
