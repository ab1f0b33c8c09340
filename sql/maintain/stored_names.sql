-- One row per staged row, with the id and the record that it had as a stored document.
SELECT position, id || coalesce('#' || piece, '') AS id, if(piece IS NULL, NULL, staged.id) AS record
FROM {staged} AS staged
