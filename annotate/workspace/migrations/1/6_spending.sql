-- What one command spent. It is counted in the reply cache, with each reply, and copied here so
-- that the cache can be deleted.
CREATE TABLE spending (
    session TEXT PRIMARY KEY,
    account TEXT NOT NULL,      -- the name of a run or a summariser
    replies INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost REAL                   -- US dollars; null if the price was unknown
) STRICT;
