"""What may leave the workspace, and who may read what stays.

- `detect` finds personal details in text.
- `gate` stops whatever would carry them out, until the lead has replaced or kept them.
- `remote` decides whether an address is on another machine.
- `pseudonyms` numbers annotators, rounds and runs for files that are made to be shared.
- `permissions` keeps workspaces, backups and private reports to their owner.

Only `pseudonyms` reads a workspace, so `infer` and the model back ends can use the others.
"""
