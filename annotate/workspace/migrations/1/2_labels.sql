CREATE TABLE authors (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,  -- a run's name, an e-mail address in lower case, or import:CORPUS
    kind TEXT NOT NULL CHECK (kind IN ('run', 'annotator', 'import')),
    origin TEXT NOT NULL CHECK (origin IN ('people', 'model', 'unknown')),
    details TEXT NOT NULL,      -- JSON; for a run: model, prompt_hash, guideline_version and more
    created_at TEXT NOT NULL
) STRICT;

-- One author's values for one turn. The newest row of an author, turn and round counts.
CREATE TABLE labels (
    id INTEGER PRIMARY KEY,
    dialogue TEXT NOT NULL REFERENCES dialogues (id),
    turn INTEGER NOT NULL,
    author INTEGER NOT NULL REFERENCES authors (id),
    round TEXT,                 -- the name of the round in which a person gave it
    value TEXT NOT NULL,        -- JSON of schemas.dialogue.Values
    confidence TEXT NOT NULL,   -- JSON: field to probability
    saw INTEGER REFERENCES labels (id),  -- the pre-tag that was on the screen
    context TEXT NOT NULL,      -- JSON: what else is known of how it was made
    created_at TEXT NOT NULL
) STRICT;
CREATE INDEX labels_by_dialogue ON labels (dialogue, author, turn);
CREATE INDEX labels_by_author ON labels (author, dialogue, turn);
CREATE TRIGGER labels_never_change BEFORE UPDATE ON labels
    BEGIN SELECT raise(ABORT, 'labels are only added'); END;
CREATE TRIGGER labels_never_go BEFORE DELETE ON labels
    BEGIN SELECT raise(ABORT, 'labels are only added'); END;

-- A run's work on a turn that is not a whole label. It keeps paid-for fields, and the concerns
-- that later turns build on.
CREATE TABLE unfinished (
    run INTEGER NOT NULL REFERENCES authors (id),
    dialogue TEXT NOT NULL REFERENCES dialogues (id),
    turn INTEGER NOT NULL,
    value TEXT NOT NULL,        -- JSON: the fields that are done
    failures TEXT NOT NULL,     -- JSON list of {field, cause, detail}
    PRIMARY KEY (run, dialogue, turn)
) STRICT;

-- Each time a run was started on a scheme: the newest is the scheme's current run.
CREATE TABLE run_starts (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES authors (id),
    scheme TEXT NOT NULL,
    started_at TEXT NOT NULL
) STRICT;

-- One act of accepting or discarding. Undoing it brings back what held before.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    rule TEXT NOT NULL,
    details TEXT NOT NULL,      -- JSON
    made_at TEXT NOT NULL,
    undone_at TEXT
) STRICT;

CREATE TABLE acceptances (
    dialogue TEXT NOT NULL REFERENCES dialogues (id),
    turn INTEGER NOT NULL,
    decision INTEGER NOT NULL REFERENCES decisions (id),
    label INTEGER NOT NULL REFERENCES labels (id),
    PRIMARY KEY (dialogue, turn, decision)
) STRICT, WITHOUT ROWID;

-- It voids the turn's earlier acceptances, except that of a label which came in a file.
CREATE TABLE withdrawals (
    dialogue TEXT NOT NULL REFERENCES dialogues (id),
    turn INTEGER NOT NULL,
    decision INTEGER NOT NULL REFERENCES decisions (id),
    PRIMARY KEY (dialogue, turn, decision)
) STRICT, WITHOUT ROWID;

CREATE TABLE discards (
    dialogue TEXT NOT NULL REFERENCES dialogues (id),
    decision INTEGER NOT NULL REFERENCES decisions (id),
    reason TEXT NOT NULL,
    PRIMARY KEY (dialogue, decision)
) STRICT, WITHOUT ROWID;

CREATE VIEW discarded AS
    SELECT dialogue, reason, decision FROM discards
    WHERE decision NOT IN (SELECT id FROM decisions WHERE undone_at IS NOT NULL);

-- The label that is to be published for a turn: the newest acceptance that stands.
CREATE VIEW accepted AS
    SELECT a.dialogue, a.turn, a.label, a.decision FROM acceptances a
    WHERE a.decision = (
        SELECT max(b.decision) FROM acceptances b JOIN decisions d ON d.id = b.decision
        WHERE b.dialogue = a.dialogue AND b.turn = a.turn AND d.undone_at IS NULL
        AND (d.rule = 'import' OR NOT EXISTS (
            SELECT 1 FROM withdrawals w JOIN decisions e ON e.id = w.decision
            WHERE w.dialogue = b.dialogue AND w.turn = b.turn AND w.decision > b.decision
            AND e.undone_at IS NULL))
    ) AND NOT EXISTS (SELECT 1 FROM discarded x WHERE x.dialogue = a.dialogue);
