-- The table that holds a set of vectors.
CREATE OR REPLACE MACRO _store.vector_table(name) AS
CASE WHEN lower(name) = 'default' THEN 'vectors' ELSE '"vectors_' || lower(name) || '"' END;

-- Columns are qualified or start with an underscore, and each macro binds its arguments in a step
-- without FROM. Otherwise they could capture columns of the caller's that have the same names.

-- One row: a word as the corpus spells it, and its vector. An unknown word raises.
CREATE OR REPLACE MACRO _store.vector_of(asked, name) AS TABLE
WITH _asked AS (SELECT _store.normalize(asked::VARCHAR) AS _word),
_found AS (
    SELECT _known.word AS _word, _known.vector AS _vector
    FROM query_table(_store.vector_table(name)) AS _known
    WHERE _known.word = (SELECT _word FROM _asked)
)
SELECT _asked._word, _found._vector
FROM _asked
LEFT JOIN _found ON true
WHERE CASE
    WHEN _found._word IS NOT NULL THEN true
    WHEN _asked._word IS NOT NULL THEN error('Unknown word: "' || _asked._word || '" has no vector.')
END;

CREATE OR REPLACE MACRO neighbors(word, k := 10, vectors := 'default') AS TABLE
WITH _target AS MATERIALIZED (FROM _store.vector_of(word, vectors))
SELECT _other.word, array_cosine_similarity(_other.vector, _target._vector) AS similarity
FROM _target
LEFT JOIN query_table(_store.vector_table(vectors)) AS _other ON true
WHERE _other.word <> _target._word
ORDER BY 2 DESC, 1
LIMIT k;

CREATE OR REPLACE MACRO _store.unit(_values) AS
list_transform(_values::FLOAT[], lambda _value: _value / sqrt(array_inner_product(_values, _values)));

-- a is to b as c is to the result.
CREATE OR REPLACE MACRO analogy(a, b, c, k := 10, vectors := 'default') AS TABLE
WITH _a AS (FROM _store.vector_of(a, vectors)),
_b AS (FROM _store.vector_of(b, vectors)),
_c AS (FROM _store.vector_of(c, vectors)),
_target AS MATERIALIZED (
    SELECT [_a._word, _b._word, _c._word] AS _words, cast_to_type(
        list_transform(
            list_zip(_store.unit(_a._vector), _store.unit(_b._vector), _store.unit(_c._vector)),
            lambda _three: _three[2] - _three[1] + _three[3]
        ),
        _a._vector
    ) AS _vector
    FROM _a, _b, _c
)
SELECT _other.word, array_cosine_similarity(_other.vector, _target._vector) AS similarity
FROM _target
LEFT JOIN query_table(_store.vector_table(vectors)) AS _other ON true
WHERE NOT list_contains(_target._words, _other.word)
ORDER BY 2 DESC, 1
LIMIT k;

CREATE OR REPLACE MACRO similarity(a, b, vectors := 'default') AS (
    WITH _a AS (FROM _store.vector_of(a, vectors)), _b AS (FROM _store.vector_of(b, vectors))
    SELECT array_cosine_similarity(_a._vector, _b._vector) FROM _a, _b
);

-- The mean vector of a text's known words, or NULL if it has none. Under the weighting
-- 'frequency' a word counts 0.001 / (0.001 + its share of the corpus); under 'mean' all count alike.
CREATE OR REPLACE MACRO embed(text, vectors := 'default', weighting := 'frequency') AS (
    WITH _given AS (SELECT text::VARCHAR AS _text),
    _tokens AS (SELECT unnest(tokenize(_text)) AS _word FROM _given),
    _shares AS (
        SELECT _listed.word AS _word, _listed.count / sum(_listed.count) OVER () AS _share
        FROM _store.vector_words AS _listed
        WHERE _listed.name = lower(vectors)
    ),
    _terms AS (
        SELECT
            unnest(_known.vector) AS _value,
            generate_subscripts(_known.vector, 1) AS _axis,
            CASE weighting
                WHEN 'frequency' THEN 0.001 / (0.001 + _share)
                WHEN 'mean' THEN 1
                ELSE error('weighting must be frequency or mean.')
            END AS _weight
        FROM _tokens
        JOIN _shares USING (_word)
        JOIN query_table(_store.vector_table(vectors)) AS _known ON _known.word = _tokens._word
    ),
    _means AS (SELECT _axis, sum(_value * _weight) / sum(_weight) AS _mean FROM _terms GROUP BY _axis)
    SELECT cast_to_type(
        list(_mean ORDER BY _axis),
        (SELECT _any.vector FROM query_table(_store.vector_table(vectors)) AS _any LIMIT 1)
    )
    FROM _means
);
