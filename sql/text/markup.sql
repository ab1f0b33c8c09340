-- Decode entities, even if they were encoded twice; drop what is unwanted; and join broken words.
CASE WHEN regexp_matches({text}, {signs}) THEN regexp_replace(
    regexp_replace(
        array_to_string(list_transform(
            regexp_extract_all(regexp_replace({text}, '&(?:amp;)+(#?\w+;)', '&\1', 'g'), '&#?\w+;|&|[^&]+'),
            lambda piece: CASE WHEN piece NOT LIKE '&%;' THEN piece ELSE coalesce(
                nullif(left(split_part({entities}, piece, 2), 1), ''),
                chr(list_filter(
                    [try_cast(rtrim(replace(replace(lower(piece), '&#x', '0x'), '&#', ''), ';') AS INTEGER)],
                    lambda code: code BETWEEN 1 AND 1114111 AND code NOT BETWEEN 55296 AND 57343
                )[1]),
                piece
            ) END
        ), ''),
        {unwanted}, '\1', 'g'
    ),
    {broken_word}, '\1\2', 'g'
) ELSE {text} END
