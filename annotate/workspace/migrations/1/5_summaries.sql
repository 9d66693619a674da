-- A turn's summary by one summariser: a model with its prompt, or the built-in rules.
CREATE TABLE summaries (
    id INTEGER PRIMARY KEY,
    dialogue TEXT NOT NULL REFERENCES dialogues (id),
    turn INTEGER NOT NULL,
    summariser TEXT NOT NULL,
    text TEXT NOT NULL,
    created_at TEXT NOT NULL,
    UNIQUE (dialogue, summariser, turn)
) STRICT;
