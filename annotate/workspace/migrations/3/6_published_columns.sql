-- The columns of imported tables that go into datasets. `speaker` stands for the speakers' names.
CREATE TABLE published_columns (
    name TEXT NOT NULL,
    corpus TEXT NOT NULL, -- '' for the lead's choice, or a corpus of a dataset that had the column
    PRIMARY KEY (name, corpus)
) STRICT, WITHOUT ROWID;

-- The corpora that are named after an annotator who was removed. Exports give them a code.
CREATE TABLE unnamed_corpora (name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
