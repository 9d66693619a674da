-- A turn on which a decision found no consensus. An adjudication round sends out the open ones.
CREATE TABLE disputes (
    id INTEGER PRIMARY KEY,
    decision INTEGER NOT NULL REFERENCES decisions (id),
    dialogue TEXT NOT NULL REFERENCES dialogues (id),
    turn INTEGER NOT NULL,
    reason TEXT NOT NULL,
    candidates TEXT NOT NULL,   -- JSON list of the competing labels' ids
    settled_by INTEGER REFERENCES decisions (id)
) STRICT;
CREATE INDEX disputes_by_dialogue ON disputes (dialogue, turn);

CREATE VIEW open_disputes AS
    SELECT * FROM disputes
    WHERE decision NOT IN (SELECT id FROM decisions WHERE undone_at IS NOT NULL)
    AND (settled_by IS NULL
         OR settled_by IN (SELECT id FROM decisions WHERE undone_at IS NOT NULL));
