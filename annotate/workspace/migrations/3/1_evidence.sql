-- From format 3 on, what is accepted is computed from the evidence by schemas.consensus. The
-- temporary tables hand what earlier formats had stored to format_3.py, which converts it.

CREATE TEMP TABLE old_accepted AS SELECT * FROM accepted;
CREATE TEMP TABLE old_discarded AS SELECT * FROM discarded;
CREATE TEMP TABLE old_disputes AS SELECT * FROM open_disputes;
CREATE TEMP TABLE old_acceptances AS
    SELECT a.*, d.rule FROM acceptances a JOIN decisions d ON d.id = a.decision
    WHERE d.undone_at IS NULL AND (d.rule = 'import' OR NOT EXISTS (
        SELECT 1 FROM withdrawals w JOIN decisions e ON e.id = w.decision
        WHERE w.dialogue = a.dialogue AND w.turn = a.turn AND w.decision > a.decision
        AND e.undone_at IS NULL));
CREATE INDEX temp.old_accepted_by_dialogue ON old_accepted (dialogue);
CREATE INDEX temp.old_acceptances_by_dialogue ON old_acceptances (dialogue);
CREATE INDEX temp.old_disputes_by_dialogue ON old_disputes (dialogue);

DROP VIEW accepted;
DROP VIEW discarded;
DROP VIEW open_disputes;
DROP VIEW retracted_answers;
DROP TABLE withdrawals;
DROP TABLE reinstatements;
DROP TABLE disputes;
DROP TABLE considered;
DELETE FROM discards;

-- Review sheets of earlier formats do not say what they showed. It was one of these labels.
ALTER TABLE acceptances RENAME TO accepted_before_format_3;

-- When the label's author gave it. For a pulled answer, that is the time on the server.
ALTER TABLE labels ADD COLUMN given_at TEXT NOT NULL DEFAULT '';

-- A decision is now one choice of the lead's that can be undone: a policy, an edit or an import.
CREATE VIEW standing_decisions AS SELECT * FROM decisions WHERE undone_at IS NULL;

-- What one `qc accept` chose for one scheme.
CREATE TABLE policies (
    decision INTEGER NOT NULL REFERENCES decisions (id),
    scheme TEXT NOT NULL,
    policy TEXT NOT NULL,       -- JSON of schemas.consensus.evidence.Policy
    PRIMARY KEY (decision, scheme)
) STRICT;

-- The labels that count because of a decision: the lead's edits, those of a finished corpus, and
-- the answers that came in annotators' own files.
CREATE TABLE decision_labels (
    dialogue TEXT NOT NULL REFERENCES dialogues (id),
    decision INTEGER NOT NULL REFERENCES decisions (id),
    label INTEGER NOT NULL REFERENCES labels (id),
    role TEXT NOT NULL CHECK (role IN ('edit', 'corpus', 'answer')),
    PRIMARY KEY (dialogue, decision, label, role)
) STRICT, WITHOUT ROWID;

-- A row of `discards` with a reason is a dialogue that an imported dataset had discarded. One
-- with an empty reason is discarded for as long as it has a dispute.

-- See schemas.consensus.evidence.Verdict. It comes from a pulled answer or an imported table.
CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY,
    dialogue TEXT NOT NULL REFERENCES dialogues (id),
    turn INTEGER NOT NULL,
    judge INTEGER NOT NULL REFERENCES authors (id),
    answer INTEGER REFERENCES answers (id),
    decision INTEGER REFERENCES decisions (id),
    judged TEXT NOT NULL,       -- JSON list of label ids
    chosen INTEGER REFERENCES authors (id),
    written TEXT NOT NULL,      -- JSON list of label ids
    given_at TEXT NOT NULL
) STRICT;
CREATE INDEX verdicts_by_dialogue ON verdicts (dialogue);

-- See schemas.consensus.evidence.Inheritance. A dialogue's newest standing one counts.
CREATE TABLE inheritances (
    dialogue TEXT NOT NULL REFERENCES dialogues (id),
    decision INTEGER NOT NULL REFERENCES decisions (id),
    inheritance TEXT NOT NULL,  -- JSON of annotate.workspace.decisions.StoredInheritance
    PRIMARY KEY (dialogue, decision)
) STRICT, WITHOUT ROWID;

-- The accepted turns that the upgrade to format 3 took back. `status` lists them.
CREATE TABLE upgrade_losses (
    dialogue TEXT NOT NULL REFERENCES dialogues (id),
    turn INTEGER NOT NULL,
    PRIMARY KEY (dialogue, turn)
) STRICT, WITHOUT ROWID;
