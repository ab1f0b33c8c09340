-- Dates as people type them. Each macro gives NULL for what it cannot read.

-- What comes before the time of day, as "5 march 2024" or "05 03 2024".
CREATE OR REPLACE TEMP MACRO _day_part(value) AS
trim(regexp_replace(
    regexp_replace(lower(value), '^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|,? +(?:at +)?\d\d?:\d\d.*$', '', 'g'),
    '(\d)(?:st|nd|rd|th)\b[-/., ]*|[-/., ]+', '\1 ', 'g'
));

CREATE OR REPLACE TEMP MACRO _written_day(day, value, day_first) AS
CASE
    WHEN regexp_full_match(day, '\d{4} \d\d? \d\d?') THEN try_strptime(day, '%Y %m %d')
    WHEN regexp_full_match(day, '\d\d? \d\d? \d{4}')
        THEN if(day_first, try_strptime(day, '%d %m %Y'), try_strptime(day, '%m %d %Y'))
    -- With dots or dashes, this would take versions and part numbers for dates.
    WHEN regexp_matches(value, '^\d\d?/\d\d?/\d\d\b')
        THEN if(day_first, try_strptime(day, '%d %m %y'), try_strptime(day, '%m %d %y'))
    WHEN regexp_full_match(day, '\d\d? [a-z]+ \d\d') THEN try_strptime(day, '%d %b %y')
    WHEN regexp_matches(day, ' \d{4}$')
        THEN try_strptime(replace(day, 'sept ', 'sep '), ['%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y'])
END;

CREATE OR REPLACE TEMP MACRO _written_time(value, day_first) AS
_written_day(_day_part(value), value, day_first) + CASE
    WHEN NOT contains(value, ':') THEN INTERVAL 0 DAY
    ELSE try_strptime(
        replace(regexp_extract(upper(value), '\d\d?:\d\d.*$'), ' ', ''),
        ['%H:%M', '%H:%M:%S', '%I:%M%p', '%I:%M:%S%p', '%H:%M:%S.%f']
    ) - TIMESTAMP '1900-01-01'
END;

-- As mail and Twitter write them, with a time zone.
CREATE OR REPLACE TEMP MACRO _zoned_time(value) AS
try_strptime(
    regexp_replace(regexp_replace(value, ' \(\w+\)$', ''), ' (GMT|UTC?)$', ' +0000'),
    ['%a, %d %b %Y %H:%M:%S %z', '%d %b %Y %H:%M:%S %z', '%a %b %d %H:%M:%S %z %Y']
);
