-- The best documents for a text, by soft BM25 on the default set of vectors. docs/sql.md says which
-- steps of Python's search it leaves out. Names follow the rules of macros.sql. A 1.x client
-- cannot run a stored if(), hence CASE.
CREATE MACRO IF NOT EXISTS search(text, k := 10) AS TABLE
WITH _given AS (
    SELECT text::VARCHAR AS _text, (SELECT (_info.settings->>'items')::BOOLEAN FROM _store.info AS _info) AS _items
),
-- The parts of the text, which are by turns outside and inside quotes.
_parts AS MATERIALIZED (
    SELECT _list[_at] AS _part, _at % 2 = 0 AND _at < len(_list) AS _is_quoted
    FROM (
        SELECT
            CASE WHEN _items THEN [_text] ELSE string_split_regex(_text, '["“”„]') END AS _list,
            generate_subscripts(_list, 1) AS _at
        FROM _given
    )
),
_cut AS MATERIALIZED (SELECT tokenize(_part) AS _tokens, _is_quoted FROM _parts),
_phrases AS MATERIALIZED (
    SELECT _tokens FROM _cut
    WHERE _is_quoted AND len(_tokens) > 0
        AND (SELECT sum(len(_tokens)) FROM _cut WHERE NOT _is_quoted) <= {prose_words}
),
_asked AS MATERIALIZED (
    SELECT _term, count(*) AS _repeats, NOT (SELECT _items FROM _given) AND NOT regexp_matches(_term, '\pN') AS _has_forms
    FROM (SELECT unnest(_tokens) AS _term FROM _cut)
    GROUP BY _term
),
_words AS MATERIALIZED (
    SELECT _all.word_id AS _id, _all.word AS _word, _all.count AS _count, _all.documents AS _documents
    FROM _store.all_words AS _all
),
_corpus AS MATERIALIZED (
    SELECT _size, _length / _size AS _mean_length,
        least(greatest(_size / 2, {common_documents}), greatest(_size / 4, {costly_documents})) AS _common
    FROM (SELECT count(*) AS _size FROM _store.all_documents), (SELECT sum(_count) AS _length FROM _words)
),
-- Common words count only in quotes, or in a text that has no others.
_terms AS MATERIALIZED (
    SELECT _term, _repeats, _has_forms, _documents IS NOT NULL AS _is_known,
        coalesce(_documents, 0) > _common AS _is_common
    FROM _asked LEFT JOIN _words ON _word = _term, _corpus
    QUALIFY NOT _is_common OR _term IN (SELECT unnest(_tokens) FROM _phrases)
        OR bool_and(_is_common OR NOT _is_known) OVER ()
),
_own_vectors AS MATERIALIZED (
    SELECT _term, _known.vector AS _vector FROM _terms JOIN vectors AS _known ON _known.word = _term
),
_forms AS MATERIALIZED (
    SELECT _term, _word
    FROM (
        SELECT _term, _word, greatest(length(_term), length(_word)) AS _longer,
            ceil(greatest({form_start}, {form_share} * _longer, _longer - {form_ending}))::INTEGER AS _shared
        FROM _terms JOIN _words ON left(lower(_word), {form_start}) = left(lower(_term), {form_start})
        WHERE _has_forms AND NOT _is_common
    )
    WHERE left(lower(_word), _shared) = left(lower(_term), _shared)
),
_links AS (
    SELECT _term, _term AS _word, 1.0::DOUBLE AS _weight FROM _terms
    UNION ALL
    SELECT _term, _word, {form_weight} * coalesce(
        CASE WHEN _vector IS NOT NULL AND _other.vector IS NOT NULL THEN
            least(array_cosine_similarity(_vector, _other.vector) / {form_cosine}, 1)
        END,
        {unjudged_form}
    )
    FROM _forms LEFT JOIN _own_vectors USING (_term) LEFT JOIN vectors AS _other ON _other.word = _word
    UNION ALL
    SELECT _term, _word, {neighbor_weight} * (_cosine - {neighbor_cosine}) / (1 - {neighbor_cosine})
    FROM (
        SELECT _term, _other.word AS _word, array_cosine_similarity(_vector, _other.vector) AS _cosine
        FROM _own_vectors JOIN _terms USING (_term), vectors AS _other
        WHERE _other.word <> _term AND (_has_forms OR (SELECT _items FROM _given)) AND NOT _is_common AND _other.word IN (
            SELECT _listed.word FROM _store.vector_words AS _listed WHERE _listed.name = 'default'
            ORDER BY _listed.count DESC, _listed.word LIMIT {neighbor_words}
        )
        QUALIFY row_number() OVER (PARTITION BY _term ORDER BY _cosine DESC) <= {neighbors}
    )
),
_members AS MATERIALIZED (
    SELECT _term, _word, _id, _count, _documents, max(_weight) AS _weight
    FROM _links JOIN _words USING (_word), _corpus
    WHERE _weight = 1 OR _weight > 0 AND _documents <= _common
    GROUP BY _term, _word, _id, _count, _documents
),
-- The detour through a list tells the planner that the words are few, so that it skips the rest.
_read AS MATERIALIZED (
    FROM _store.all_postings AS _all
    WHERE _all.word_id IN (SELECT unnest(_ids) FROM (SELECT list(_id) AS _ids FROM _members))
),
_uses AS MATERIALIZED (
    SELECT _term, _posted.number AS _number, any_value(_posted.length) AS _length,
        sum(_weight * _posted.count) AS _used, max((_weight = 1)::INTEGER / _documents) AS _bonus
    FROM _read AS _posted JOIN _members ON _posted.word_id = _id
    GROUP BY _term, _number
),
_strengths AS MATERIALIZED (
    SELECT _term, _repeats * ln(1 + (_size - _spread + 0.5) / (_spread + 0.5)) * _bursts ** {burstiness} AS _strength
    FROM (SELECT _term, sum(least(_used, 1)) AS _spread FROM _uses GROUP BY _term)
    JOIN (
        SELECT _term, (sum(_weight * _count) + 1.5) / (sum(_weight * _documents) + 1) AS _bursts
        FROM _members GROUP BY _term
    ) USING (_term)
    JOIN _terms USING (_term), _corpus
),
_sums AS MATERIALIZED (
    SELECT _number,
        count(*) FILTER (_bonus > 0) = (SELECT count(*) FROM _terms WHERE _is_known) AS _has_all,
        count(*) FILTER (_bonus > 0 AND _term IN (SELECT unnest(_tokens) FROM _phrases)) AS _quoted,
        sum(_strength * (_bonus + _used / (
            _used + {saturation} * (1 - {length_share} + {length_share} * _length / _mean_length)
        ))) AS _sum
    FROM _uses JOIN _strengths USING (_term), _corpus
    GROUP BY _number
),
_scores AS MATERIALIZED (
    SELECT _number, _quoted, _sum + CASE
        WHEN _has_all AND (SELECT count(*) FROM _terms WHERE _is_known) > 1
        THEN (SELECT sum(_strength) FROM _strengths) / (SELECT count(*) FROM _sums WHERE _has_all)
        ELSE 0
    END AS _score
    FROM _sums
),
-- Only documents that have all words of the phrases are tokenised, to look for those.
_with_phrases AS (
    SELECT _stored.number AS _number
    FROM _store.all_documents AS _stored, _phrases
    WHERE _stored.number IN (
        SELECT _number FROM _scores
        WHERE _quoted > 0
            AND _quoted = (SELECT count(*) FROM _terms WHERE _term IN (SELECT unnest(_tokens) FROM _phrases))
    )
    GROUP BY _stored.number
    HAVING bool_and(contains(
        chr(31) || array_to_string(tokenize(replace(_stored.text, coalesce(_stored.separator, ' '), ' ')), chr(31)) || chr(31),
        chr(31) || array_to_string(_tokens, chr(31)) || chr(31)
    ))
),
_best AS MATERIALIZED (
    SELECT _number, _score FROM _scores
    WHERE NOT EXISTS (FROM _phrases) OR _number IN (FROM _with_phrases)
    ORDER BY _score DESC, _number
    LIMIT k
),
_hits AS MATERIALIZED (
    SELECT _stored.number AS _number, _stored.id AS _name, _stored.text AS _content, _stored.source AS _source, _stored.metadata AS _metadata
    FROM _store.all_documents AS _stored
    WHERE _stored.number IN (SELECT _number FROM _best)
),
-- The snippet starts a little before the strongest word that the document has.
_starts AS (
    SELECT _number, arg_max(instr(lower(_content), lower(_word)), _strength * _weight) AS _start
    FROM _hits, _members JOIN _strengths USING (_term)
    WHERE contains(lower(_content), lower(_word))
    GROUP BY _number
),
-- The mean vectors of `embed`, for the hits and, as number -1, for the text.
_bags AS (
    SELECT _number, _word, count(*) AS _times
    FROM (
        SELECT _number, unnest(tokenize(_content)) AS _word FROM _hits
        UNION ALL
        SELECT -1, unnest(_tokens) FROM _cut
    )
    GROUP BY _number, _word
),
_shares AS (
    SELECT _listed.word AS _word, _listed.count / sum(_listed.count) OVER () AS _share
    FROM _store.vector_words AS _listed WHERE _listed.name = 'default'
),
_means AS MATERIALIZED (
    SELECT _number, _axis, sum(_value * _weight) AS _mean
    FROM (
        SELECT _number, _times / (0.001 + _share) AS _weight,
            unnest(_known.vector) AS _value, generate_subscripts(_known.vector, 1) AS _axis
        FROM _bags JOIN _shares USING (_word) JOIN vectors AS _known ON _known.word = _word
    )
    GROUP BY _number, _axis
),
_cosines AS (
    SELECT _number, sum(_mean * _asked_mean) / sqrt(sum(_mean ** 2) * sum(_asked_mean ** 2)) AS _cosine
    FROM _means JOIN (SELECT _axis, _mean AS _asked_mean FROM _means WHERE _number = -1) USING (_axis)
    GROUP BY _number
)
SELECT
    _name AS id,
    coalesce(_cosine, 0) AS similarity,
    trim(regexp_replace(substr(_content, greatest(coalesce(_start, 0) - 50, 1), 240), '\s+', ' ', 'g')) AS snippet,
    _source AS source,
    _metadata AS metadata,
    _score / max(_score) OVER () AS score
FROM _best JOIN _hits USING (_number) LEFT JOIN _starts USING (_number) LEFT JOIN _cosines USING (_number)
ORDER BY _score DESC, _number;
