-- At most one row: when a set's axes were solved, and the state of the counts then.
SELECT stamp, solved_at, revision, tokens, tokens_changed FROM _store.axes WHERE name = $name
