-- Work handed to annotators. A round has one scheme; one name may serve a round of each.
CREATE TABLE rounds (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    scheme TEXT NOT NULL,
    kind TEXT NOT NULL,         -- exam, correction, rating, adjudication or comparison
    settings TEXT NOT NULL,     -- JSON: seed, shares, run, guideline_version and so on
    created_at TEXT NOT NULL,
    closed_at TEXT,
    -- Fixed when the round is made, so that whoever joins later works under the same words.
    screen TEXT NOT NULL DEFAULT '',        -- Label Studio's labelling configuration
    instructions TEXT NOT NULL DEFAULT '',  -- HTML
    UNIQUE (name, scheme)
) STRICT;

-- An annotator's own project for a round.
CREATE TABLE projects (
    id INTEGER PRIMARY KEY,
    round INTEGER NOT NULL REFERENCES rounds (id),
    annotator INTEGER NOT NULL REFERENCES authors (id),
    server TEXT,
    remote_id INTEGER,          -- null until it exists on the server
    account INTEGER,            -- the annotator's id on that server, once they have signed up
    sending_since REAL,         -- Unix time of an import whose outcome is not known
    UNIQUE (round, annotator)
) STRICT;

-- One turn for one annotator. It is stored before it is sent, and what it shows never changes.
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,   -- sent with the task; it gives nothing away
    project INTEGER NOT NULL REFERENCES projects (id),
    dialogue TEXT NOT NULL,     -- a dialogue's id, a shipped exam item's or a transcript's
    turn INTEGER NOT NULL,
    -- exam, prefilled, blind, unfilled, check, rating, adjudication or comparison
    mode TEXT NOT NULL,
    label INTEGER REFERENCES labels (id),  -- the pre-tag shown, or the label to be rated
    -- JSON. prefill: the values filled in; open_concerns: [{id, text}]; options: field to
    -- sentences; candidates: label ids in screen order; dispute: its id; snapshot: true if all
    -- beliefs in force are asked for; cards: the labels as displayed; dialogue: an exam item's
    -- text; sides: a comparison's [{history, response}] in screen order; background; goal; title.
    shown TEXT NOT NULL,
    -- JSON that never reaches the server. answer: the known values of an exam or check;
    -- planted: the names of the fields that were filled in wrongly on purpose; why.
    -- systems: whose the sides are; scenario; separate: true if the sides' histories differ.
    secret TEXT NOT NULL,
    withdrawn_at TEXT,          -- set if it was opted out of, handed on or left at the close
    created_at TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX tasks_by_project ON tasks (project, dialogue, turn);
CREATE INDEX tasks_by_dialogue ON tasks (dialogue, turn);

-- Every version of every annotation that was pulled, whether it counts or not.
CREATE TABLE answers (
    id INTEGER PRIMARY KEY,
    task INTEGER NOT NULL REFERENCES tasks (id),
    remote_id INTEGER NOT NULL,
    digest TEXT NOT NULL,       -- tells a new version from one already stored
    status TEXT NOT NULL,       -- valid, skipped, opted_out, invalid or foreign
    reason TEXT NOT NULL,       -- why it does not count
    -- JSON. Exam, correction and check: schemas.dialogue.Values. Rating: criterion to score.
    -- Adjudication: {choice: "candidate", label}, {choice: "other", values} or {choice: "discard"}.
    -- Comparison: dimension to "a", "tie" or "b", where "a" is the first of the task's sides.
    -- Among a correction's resolved concerns, "unlisted" stands for all that its screen lacked.
    value TEXT,
    flags TEXT NOT NULL,        -- JSON list: ambiguous, inconsistent
    comment TEXT NOT NULL,
    seconds REAL,
    answered_at TEXT NOT NULL,
    pulled_at TEXT NOT NULL,
    raw TEXT NOT NULL           -- JSON, as the server gave it
) STRICT;
CREATE INDEX answers_by_task ON answers (task, id);

-- The answer that counts for each task: the newest valid one. Newest goes by when it was given,
-- since an old export may be read after a newer one.
CREATE VIEW counted_answers AS
    SELECT a.* FROM answers a
    WHERE a.id = (
        SELECT b.id FROM answers b WHERE b.task = a.task AND b.status = 'valid'
        ORDER BY b.answered_at DESC, b.id DESC LIMIT 1
    );

-- Written by qc grade. The newest row of an annotator and round counts.
CREATE TABLE grades (
    id INTEGER PRIMARY KEY,
    round INTEGER NOT NULL REFERENCES rounds (id),
    annotator INTEGER NOT NULL REFERENCES authors (id),
    passed INTEGER NOT NULL,
    score REAL NOT NULL,        -- the mean of the dimensions, 0 to 1
    details TEXT NOT NULL,      -- JSON: dimensions (field to score), pass_mark and so on
    graded_at TEXT NOT NULL
) STRICT;

-- A lead's own score for one field of an exam answer. The newest row counts.
CREATE TABLE grade_overrides (
    id INTEGER PRIMARY KEY,
    task INTEGER NOT NULL REFERENCES tasks (id),
    field TEXT NOT NULL,
    score REAL NOT NULL,
    made_at TEXT NOT NULL
) STRICT;
