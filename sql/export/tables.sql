BEGIN;
CREATE SCHEMA IF NOT EXISTS {schema};
-- One row per word.
CREATE OR REPLACE TABLE {schema}.vectors AS FROM exported_vectors;
-- One row per word and each of its nearest words.
CREATE OR REPLACE TABLE {schema}.neighbors AS FROM exported_neighbors;
COMMENT ON TABLE {schema}.vectors IS {mark};
COMMENT ON TABLE {schema}.neighbors IS {mark};
COMMIT;
