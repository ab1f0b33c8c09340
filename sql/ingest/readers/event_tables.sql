-- The rows of events.sql, and those that groups.sql makes of them.
SET TimeZone = 'UTC';  -- a mark must not depend on the machine

CREATE TABLE events (
    part INTEGER, source VARCHAR, row BIGINT, id VARCHAR, item VARCHAR, written VARCHAR, moment VARCHAR
    {others}
);
CREATE TABLE baskets (
    part INTEGER, row BIGINT, source VARCHAR, id VARCHAR, metadata VARCHAR, text VARCHAR[], events VARCHAR[]
);
