-- Take the words that no document has any more out of one set.
CREATE OR REPLACE TEMP TABLE gone AS
SELECT word FROM (
    SELECT word FROM {table}
    UNION SELECT word FROM _store.vector_words WHERE name = $name
    UNION SELECT word FROM _store.vector_changes WHERE name = $name
    UNION SELECT word FROM _store.axis_words WHERE name = $name
    UNION SELECT word FROM _store.prior_words WHERE name = $name
)
ANTI JOIN _store.all_words USING (word);

DELETE FROM {table} WHERE word IN (FROM gone);
DELETE FROM _store.vector_words WHERE name = $name AND word IN (FROM gone);
DELETE FROM _store.vector_changes WHERE name = $name AND word IN (FROM gone);
DELETE FROM _store.axis_words WHERE name = $name AND word IN (FROM gone);
DELETE FROM _store.prior_words WHERE name = $name AND word IN (FROM gone);
UPDATE _store.vector_sets SET stamp = uuid() WHERE name = $name AND EXISTS (FROM gone);
UPDATE _store.axes SET stamp = uuid() WHERE name = $name AND EXISTS (FROM gone);
