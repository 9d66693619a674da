-- The personal details that the lead chose to keep. A row goes when its dialogue is removed.
CREATE TABLE kept_details (
    dialogue TEXT NOT NULL,
    mark TEXT NOT NULL, -- annotate.privacy.detect.Detail.mark
    PRIMARY KEY (dialogue, mark)
) STRICT, WITHOUT ROWID;

-- The countries whose local telephone numbers are looked for. Empty until the lead names some.
CREATE TABLE telephone_regions (code TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- The servers at which each model was asked. The reply cache has them too, but may be deleted.
CREATE TABLE model_hosts (
    model TEXT NOT NULL,
    host TEXT NOT NULL,
    PRIMARY KEY (model, host)
) STRICT, WITHOUT ROWID;
