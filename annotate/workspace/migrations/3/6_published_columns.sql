-- The columns of imported tables that go into datasets. `speaker` stands for the speakers' names.
CREATE TABLE published_columns (
    name TEXT NOT NULL,
    corpus TEXT NOT NULL, -- '' for the lead's choice, or a corpus of a dataset that had the column
    PRIMARY KEY (name, corpus)
) STRICT, WITHOUT ROWID;
