import pytest

import qc
from annotate import import_files
from tests import samples
from tests.samples import POOL, lines, table_rows, tom_bpd_entry
from tests.study import Study

ANA, BO = "ana@lab.example", "bo@lab.example"
DEAR = "concern: Too dear."


def accept(workspace, labels):
    """Import Ana's labels, which are by dialogue and turn, and accept them."""
    Study(workspace).import_labels(labels, author=ANA)
    qc.accept(workspace=workspace)


@pytest.fixture
def labelled(tmp_path):
    """A workspace with labels from files in three splits, and one dialogue on which two agree.

    `own/twin` repeats the start of `own/pool`, and `own/bare` has no label.
    """
    workspace = tmp_path / "w"
    for split in ("train", "validation", "test"):
        entry = samples.write_json(tmp_path / f"{split}.json", [tom_bpd_entry(lines(split))])
        rows = samples.mentos_rows(f"{split}_0", lines(f"help in {split}"))
        import_files([entry], workspace=workspace, split=split, origin="people")
        drafted = samples.write_lines(tmp_path / f"{split}.jsonl", rows)
        terms = {"licence": "cc-by-nc-4.0", "citation": "Help Lines, a made-up corpus."}
        import_files([drafted], workspace=workspace, split=split, origin="model", **terms)
    rows = table_rows("twin", POOL[:4]) + table_rows("pool", POOL)
    rows += table_rows("bare", ["=1+1", "@here <b>no</b> \x07"])
    own = samples.write_table(tmp_path / "own.csv", rows)
    import_files([own], workspace=workspace, split="train")
    beliefs = [DEAR, f"positive: Warm.\n{DEAR}", "positive: Fair."]
    track = {
        turn: {"strategy": ["Logical Appeal"], "beliefs": held, "desire": turn - 2}
        for turn, held in enumerate(beliefs, 1)
    }
    for address in (ANA, BO):
        Study(workspace).import_labels({"own/pool": track}, author=address)
    return workspace


@pytest.fixture
def study(labelled):
    """The same, once their labels are accepted."""
    qc.accept(workspace=labelled)
    return labelled
