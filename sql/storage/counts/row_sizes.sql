-- One row per block of 64 word ids that has pairs: the block's first id and its number of rows.
SELECT word_id >> 6 << 6 AS first_id, count(*) AS size FROM {source} GROUP BY ALL ORDER BY first_id;
