-- A file that was imported.
CREATE TABLE sources (
    sha256 TEXT NOT NULL,
    corpus TEXT NOT NULL,
    file TEXT NOT NULL,         -- its name, without the folder
    layout TEXT NOT NULL,       -- the reader that recognised it
    imported_at TEXT NOT NULL,
    PRIMARY KEY (sha256, corpus)
) STRICT;

CREATE TABLE dialogues (
    seq INTEGER PRIMARY KEY,    -- import order, which --limit follows
    id TEXT NOT NULL UNIQUE,
    corpus TEXT NOT NULL,
    scheme TEXT NOT NULL,
    turns INTEGER NOT NULL,     -- how many are to be labelled
    twin_group TEXT NOT NULL,
    split TEXT NOT NULL,
    split_fixed INTEGER NOT NULL,  -- 0 if a hash chose it, so that a source's own may move it
    setting TEXT NOT NULL,      -- setting and trail: see schemas.identity.Fingerprint
    trail TEXT NOT NULL,
    body TEXT NOT NULL          -- JSON of schemas.dialogue.Dialogue; it only ever grows at its end
) STRICT;
CREATE INDEX dialogues_by_group ON dialogues (twin_group);
