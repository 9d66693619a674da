"""Readers that turn a user's files into dialogues and labels, without touching the workspace.

A table passes through these modules in order. `sources` tells what the user has named: a file, a
folder, a Hub dataset or a frame. `source_contents` opens it as JSON-like records or as sheets.
In `annotate.input`, `sheets` splits a CSV or xlsx file into rows, and `table_reader` finds their
header and names their columns. `dialogue_rows` gathers the rows by dialogue. Then `message_table`
(one message a row) or `turn_table` (one turn a row) makes dialogues and labels of them. `reading`
runs these steps.

Before a dialogue's rows are used, `row_identity` checks that they are one dialogue and `row_order`
sorts them.

A file of another shape needs only a step that yields rows with `dialogue_id`, `speaker` and `text`
for `DialogueRows.read_records`, as `shapes`, `transcripts` and `layouts.chats` do.
"""
