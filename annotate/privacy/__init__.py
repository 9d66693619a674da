"""What may leave the workspace, and who may read what stays.

- `detect` finds personal details in text.
- `gate` stops whatever would carry them out, until the lead has replaced or kept them.
- `remote` decides whether an address is on another machine.
- `pseudonyms` numbers annotators, rounds and runs for files that are made to be shared.
- `speakers` numbers a dialogue's speakers.
- `outgoing` gives an export its dialogues, ids, authors and rounds, and nothing else of them.
- `permissions` keeps workspaces, backups and private reports to their owner.

Only `pseudonyms` and `outgoing` read a workspace, so `infer` and the model back ends can use the
others.
"""
