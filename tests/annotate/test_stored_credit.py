"""Format 2 credited FailedESConv.json to ToM-BPD. An upgrade takes back that credit alone."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from annotate.workspace.database import open_workspace
from annotate.workspace.imported_files import corpus_credits

FORMAT_2 = Path(__file__).parents[1] / "formats" / "2" / "workspace"
FAILED = ("d21bad5409d88ecbca18abfee26a8c188d09c34b03962cb53a4c30d8de95b279", "esconv")
ALL = ["esconv", "persuasivetom", "tom-bpd"]
CORPORA = {
    # Each corpus's files as (checksum, layout), its stored credit, and the right credit.
    "failed": ([FAILED], ["esconv", "tom-bpd"], ["esconv"]),
    "from-an-export": ([("1", "dataset")], ["esconv", "tom-bpd"], ["esconv"]),
    "with-questions": ([FAILED, ("2", "persuasivetom")], ALL, ["esconv", "persuasivetom"]),
    "with-tom-bpd": ([FAILED, ("3", "tom-bpd")], ALL, ALL),
    "both-from-an-export": ([("4", "dataset")], ALL, ALL),
    "only-tom-bpd": ([("5", "dataset")], ["tom-bpd"], ["tom-bpd"]),
}


def test_an_upgrade_takes_back_only_the_wrong_credit(tmp_path):
    folder = shutil.copytree(FORMAT_2, tmp_path / "w")
    with closing(sqlite3.connect(folder / "workspace.sqlite")) as db, db:
        for name, (files, stored, _) in CORPORA.items():
            db.execute(
                "INSERT INTO corpora VALUES (?, ?, 'Ours', NULL)", [name, json.dumps(stored)]
            )
            for checksum, layout in files:
                db.execute("INSERT INTO sources VALUES (?, ?, '', ?, '')", [checksum, name, layout])
    with open_workspace(folder) as workspace:
        found = corpus_credits(workspace)
    for name, (_, _, right) in CORPORA.items():
        assert (list(found[name].public), found[name].citation) == (right, "Ours"), name
