-- Record a set's new axes. lists has one row, with their small arrays.
INSERT INTO _store.axes BY NAME
SELECT
    $name AS name, $stamp AS stamp, $solved_at AS solved_at, $revision AS revision, $tokens AS tokens,
    $tokens_changed AS tokens_changed, $total AS total, $smoothed_total AS smoothed_total, *
FROM lists
