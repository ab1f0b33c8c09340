-- One row per set that has axes, with the state of the counts that they were solved on.
CREATE TABLE _store.axes (
    name VARCHAR, stamp UUID, solved_at TIMESTAMP, revision BIGINT, tokens BIGINT, tokens_changed BIGINT,
    total DOUBLE, smoothed_total DOUBLE,
    offsets FLOAT[], scales FLOAT[], rotation FLOAT[], mean FLOAT[],
    own_mean FLOAT[], prior_mean FLOAT[], whitening FLOAT[], guess FLOAT[], reduction FLOAT[]  -- the blend
);
-- One row per set and context that has a column. Each BLOB is one vector of little-endian float16.
CREATE TABLE _store.axis_words (
    name VARCHAR, position INTEGER, word VARCHAR, context_total DOUBLE,
    basis BLOB USING COMPRESSION uncompressed,
    usage BLOB USING COMPRESSION uncompressed  -- its own vector without spelling
);
-- One row per set and n-gram that many of those words have, by its hash.
CREATE TABLE _store.axis_affixes (
    name VARCHAR, position INTEGER, affix UBIGINT, vector BLOB USING COMPRESSION uncompressed
);
-- One row per set that has a prior.
CREATE TABLE _store.priors (name VARCHAR, fingerprint VARCHAR, dim INTEGER, path VARCHAR);
-- One row per set and word that its prior was asked for. The vector is zeros if it had none.
CREATE TABLE _store.prior_words (name VARCHAR, word VARCHAR, vector BLOB USING COMPRESSION uncompressed);
