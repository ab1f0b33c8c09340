-- Give a set's words their counts in recounted(word, count).
UPDATE _store.vector_words AS listed SET count = recounted.count
FROM recounted
WHERE name = $name AND listed.word = recounted.word
