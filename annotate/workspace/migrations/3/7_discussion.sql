-- What the lead decided for all annotators. It is written on the server's home page.
CREATE TABLE rulings (
    id TEXT PRIMARY KEY,        -- drawn by the server
    scheme TEXT NOT NULL,
    field TEXT,                 -- null for a ruling about the scheme in general
    text TEXT NOT NULL,
    made_at TEXT NOT NULL,
    withdrawn INTEGER NOT NULL
) STRICT;

-- The comments that were put on the lead's home page, and what the lead replied.
CREATE TABLE comment_replies (
    task INTEGER PRIMARY KEY REFERENCES tasks (id),
    comment TEXT NOT NULL,      -- as the lead saw it; empty if the reply is to a flag
    text TEXT,                  -- null while it waits, and empty if it needs no answer
    made_at TEXT
) STRICT;

-- The annotators whose links are revoked, as the server last said.
CREATE TABLE revoked (annotator INTEGER PRIMARY KEY REFERENCES authors (id)) STRICT;
