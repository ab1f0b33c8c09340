-- Drop invisible characters, make every kind of space and both apostrophes alike, and compose
-- accents. NUL goes first because nfc_normalize stops at it.
nfc_normalize(replace(
    regexp_replace(
        regexp_replace(text, '[\x{AD}\x{200C}-\x{200F}\x{2060}\x{FEFF}]', '', 'g'),
        '[\x00\x1F\x{85}\x{A0}\x{1680}\x{2000}-\x{200B}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}]',
        ' ', 'g'
    ),
    '’', ''''
))
