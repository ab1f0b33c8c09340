-- One row per row of the input, without its text.
CREATE OR REPLACE TEMP TABLE staged (
    position BIGINT, turn INTEGER, id VARCHAR, piece INTEGER, digest VARCHAR, bytes BIGINT,
    blank BOOLEAN, metadata VARCHAR, origin VARCHAR, source VARCHAR, source_row BIGINT,
    identity VARCHAR, split VARCHAR, named BOOLEAN, events VARCHAR[]
);
