
    id VARCHAR,
    record VARCHAR,      -- the id of the whole, if this is a piece of a record that has one
    -- A compressed text, or a list, can be read only together with 2,047 others.
    text VARCHAR USING COMPRESSION uncompressed,
    separator VARCHAR,   -- what joins the tokens in text, if the document came as a list
    source VARCHAR,
    source_row BIGINT,   -- the line or row where it was first seen
    metadata JSON,
    identity VARCHAR,    -- given, path, content or fresh
    split VARCHAR,       -- line, paragraph or file
    digest UUID,         -- MD5 of separator and text
    token_count BIGINT,
    -- Word ids as they were counted, which is what a removal subtracts: little-endian int32.
    tokens BLOB USING COMPRESSION uncompressed,
    named BOOLEAN,       -- true if the source is a name that the user gave, and so no path
    events VARCHAR[],    -- for each item of a group: its place in the order, or # and its file's hash
    number INTEGER       -- by which the postings know it
