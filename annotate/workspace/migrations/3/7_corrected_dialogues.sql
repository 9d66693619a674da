-- Two dialogues that differ only by mended typing errors. They share a split.
CREATE TABLE near_copies (
    dialogue TEXT NOT NULL REFERENCES dialogues (id),
    other TEXT NOT NULL REFERENCES dialogues (id),
    PRIMARY KEY (dialogue, other)
) STRICT, WITHOUT ROWID;

-- A dialogue whose id another file gave to an unrelated dialogue. A table of labels that names it
-- only by that file's id may mean either.
CREATE TABLE contested_ids (dialogue TEXT PRIMARY KEY REFERENCES dialogues (id)) STRICT, WITHOUT ROWID;

-- A label whose turn `annotate import --replace` rewrote or took out. It no longer counts.
CREATE TABLE displaced_labels (
    dialogue TEXT NOT NULL REFERENCES dialogues (id),
    turn INTEGER NOT NULL,      -- its number before the replacement
    author INTEGER NOT NULL REFERENCES authors (id),
    value TEXT NOT NULL,        -- JSON of schemas.dialogue.Values
    created_at TEXT NOT NULL
) STRICT;
