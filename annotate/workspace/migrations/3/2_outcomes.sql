-- The outcome of each dialogue, as it was last decided. It is only a cache.
CREATE TABLE outcomes (
    dialogue TEXT PRIMARY KEY REFERENCES dialogues (id),
    changed INTEGER NOT NULL DEFAULT 0,  -- its evidence has changed since, so nothing is accepted
    due INTEGER NOT NULL DEFAULT 0,      -- it still holds, but `qc accept` may now decide more
    taken_in_by INTEGER REFERENCES decisions (id),  -- the accept that first saw this evidence
    discarded TEXT NOT NULL DEFAULT ''   -- the reason
) STRICT, WITHOUT ROWID;

CREATE TABLE turn_outcomes (
    dialogue TEXT NOT NULL REFERENCES outcomes (dialogue),
    turn INTEGER NOT NULL,
    fields TEXT NOT NULL,       -- JSON: each field's schemas.consensus.outcome.FieldOutcome
    author INTEGER REFERENCES authors (id),  -- who is credited; null if no field is accepted
    accepted TEXT,              -- these three sum up `fields`, each with a reason or null
    disputed TEXT,
    waiting TEXT,
    PRIMARY KEY (dialogue, turn)
) STRICT, WITHOUT ROWID;

CREATE VIEW current_turn_outcomes AS
    SELECT t.* FROM turn_outcomes t JOIN outcomes o ON o.dialogue = t.dialogue WHERE NOT o.changed;

CREATE VIEW published AS
    SELECT dialogue, turn, author, accepted AS reason FROM current_turn_outcomes
    WHERE accepted IS NOT NULL;

-- What may be learned from and scored against. An accepted run's labels are only published.
CREATE VIEW accepted AS SELECT * FROM published WHERE reason != 'run';

CREATE VIEW discarded AS SELECT dialogue, discarded AS reason FROM outcomes WHERE discarded != '';

-- Triggers mark an outcome as changed, so that no way of adding evidence can forget to.

CREATE TRIGGER an_answer_changes_the_outcome AFTER INSERT ON labels
WHEN (SELECT kind FROM authors WHERE id = NEW.author) = 'annotator'
AND json_type(NEW.context, '$.from') IS NULL
BEGIN
    INSERT INTO outcomes (dialogue, changed) VALUES (NEW.dialogue, 1)
    ON CONFLICT DO UPDATE SET changed = 1;
END;

CREATE TRIGGER an_accepted_runs_draft_makes_it_due AFTER INSERT ON labels
WHEN (SELECT kind FROM authors WHERE id = NEW.author) = 'run' AND NEW.author IN (
    SELECT value FROM json_each((
        SELECT policy FROM policies p JOIN standing_decisions d ON d.id = p.decision
        WHERE scheme = (SELECT scheme FROM dialogues WHERE id = NEW.dialogue)
        ORDER BY d.id DESC LIMIT 1), '$.runs'))
BEGIN
    INSERT INTO outcomes (dialogue, due) VALUES (NEW.dialogue, 1) ON CONFLICT DO UPDATE SET due = 1;
END;

CREATE TRIGGER a_verdict_changes_the_outcome AFTER INSERT ON verdicts
BEGIN
    UPDATE outcomes SET changed = 1 WHERE dialogue = NEW.dialogue;
END;

CREATE TRIGGER an_opt_out_changes_the_outcome AFTER INSERT ON answers
WHEN NEW.status = 'opted_out'
BEGIN
    UPDATE outcomes SET changed = 1 WHERE dialogue IN (
        SELECT t.dialogue FROM tasks t JOIN projects p ON p.id = t.project WHERE t.id = NEW.task
        AND t.mode IN ('prefilled', 'blind', 'unfilled', 'outdated', 'adjudication')
        AND (EXISTS (SELECT 1 FROM labels WHERE dialogue = t.dialogue AND author = p.annotator)
            OR EXISTS (SELECT 1 FROM verdicts WHERE dialogue = t.dialogue AND judge = p.annotator)));
END;

CREATE TRIGGER consent_changes_the_outcome AFTER INSERT ON consents
WHEN NEW.agreed != coalesce((
    SELECT agreed FROM consents WHERE annotator = NEW.annotator AND answered_at != NEW.answered_at
    ORDER BY answered_at DESC LIMIT 1), 1)
BEGIN
    UPDATE outcomes SET changed = 1 WHERE dialogue IN (
        SELECT dialogue FROM labels WHERE author = (SELECT id FROM authors WHERE name = NEW.annotator)
        UNION
        SELECT dialogue FROM verdicts WHERE judge = (SELECT id FROM authors WHERE name = NEW.annotator));
    UPDATE outcomes SET due = 1;
END;

-- A dialogue waits for its open tasks. One that is skipped or withdrawn may have been the last.

CREATE TRIGGER a_touched_task_makes_it_due AFTER INSERT ON answers
BEGIN
    UPDATE outcomes SET due = 1 WHERE dialogue = (SELECT dialogue FROM tasks WHERE id = NEW.task
        AND mode IN ('prefilled', 'blind', 'unfilled', 'adjudication'));
END;

CREATE TRIGGER a_withdrawn_task_makes_it_due AFTER UPDATE OF withdrawn_at ON tasks
WHEN NEW.mode IN ('prefilled', 'blind', 'unfilled', 'adjudication')
BEGIN
    UPDATE outcomes SET due = 1 WHERE dialogue = NEW.dialogue;
END;
