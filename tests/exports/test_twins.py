import sqlite3
from collections import Counter

import pytest

from annotate.importer.command import import_files
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import get_dialogue, iter_dialogues
from annotate.workspace.twin_choice import chosen_dialogues, training_examples, without_twins
from annotate.workspace.twins import regroup
from exports import export_dataset
from schemas.identity import FOLDS, fold_of
from tests import samples
from tests.exports.conftest import accept
from tests.samples import POOL, lines, table_rows

LABEL = {"strategy": ["Task Inquiry"], "desire": 0}


def add(tmp_path, chats, split=None):
    rows = [row for name, texts in chats.items() for row in table_rows(name, texts)]
    table = samples.write_table(tmp_path / "own.csv", rows)
    return import_files([table], workspace=tmp_path / "w", split=split)


def label(tmp_path, turns):
    labels = {f"own/{name}": dict.fromkeys(range(1, n + 1), LABEL) for name, n in turns.items()}
    accept(tmp_path / "w", labels)


def places(tmp_path):
    with open_workspace(tmp_path / "w") as opened:
        return {one.id: (one.split, fold_of(one)) for one in iter_dialogues(opened)}


def test_a_chat_that_stops_early_changes_nothing_for_those_that_go_on(tmp_path):
    add(tmp_path, {f"c{n}": [*POOL[:4], *lines(n)] for n in range(60)})
    before = places(tmp_path)
    assert len({split for split, _ in before.values()}) == 3
    assert len({fold for _, fold in before.values()}) == FOLDS
    assert not add(tmp_path, {"short": POOL[:4]}, "train").warnings
    assert before.items() < places(tmp_path).items()
    label(tmp_path, {f"c{n}": 5 for n in range(60)} | {"short": 2})
    result = export_dataset(tmp_path / "d", workspace=tmp_path / "w")
    assert (result.rows, result.left_out) == (300, {"twin": 2})
    with open_workspace(tmp_path / "w") as opened:
        learned = Counter(one.dialogue.split for one in training_examples(opened))
        merits = {"own/short": 9, "own/c1": 1}
        assert without_twins(opened, "persuasion", merits) == {"own/c1"}
    assert learned == Counter(split for split, _ in before.values() if split != "test")


@pytest.mark.parametrize(("split", "goes_out"), [(None, True), ("train", False)])
def test_the_opening_of_a_test_dialogue_never_reaches_training(tmp_path, split, goes_out):
    add(tmp_path, {"held": POOL}, "test")
    add(tmp_path, {"other": [*POOL[:5], "No."]}, "train")
    add(tmp_path, {"short": POOL[:4]}, split)
    label(tmp_path, {"short": 2})
    with open_workspace(tmp_path / "w") as opened:
        assert get_dialogue(opened, "own/other").split == "train"
        assert get_dialogue(opened, "own/short").split == (split or "test")
        assert not list(training_examples(opened))
        chosen = chosen_dialogues(opened, "persuasion")
    assert chosen == {"own/held", "own/other"} | ({"own/short"} if goes_out else set())


def test_groups_that_an_opening_had_joined_are_parted_and_no_split_moves(tmp_path):
    add(tmp_path, {"short": POOL[:4]} | {f"c{n}": [*POOL[:4], *lines(n)] for n in range(9)})
    db = sqlite3.connect(tmp_path / "w" / "workspace.sqlite")
    db.execute("UPDATE dialogues SET twin_group = 'own/c0', split = 'validation'")
    regroup(db)
    query = "SELECT count(DISTINCT twin_group), group_concat(DISTINCT split) FROM dialogues"
    assert db.execute(query).fetchone() == (10, "validation")
    db.close()
