"""The card says which fields the report judges unreliable."""

import random

import annotate
import qc
from annotate.study.schemes import add_scheme
from exports import export_dataset

FIELDS = ("sound", "noisy", "vague")


def test_the_card_names_an_unreliable_field_and_a_label_near_chance(tmp_path):
    rng, folder = random.Random(0), tmp_path / "w"
    fields = "".join(
        f'[fields.{name}]\nkind = "choice"\noptions = ["a", "b", "c", "warm"]\n' for name in FIELDS
    )
    (tmp_path / "talk").mkdir()
    scheme = f'name = "talk"\nunit = "message"\nroles = ["person"]\n{fields}'
    (tmp_path / "talk" / "scheme.toml").write_text(scheme)
    add_scheme(tmp_path / "talk", workspace=folder)
    rows = [f"dialogue_id,speaker,text,annotator,{','.join(FIELDS)}"]
    for number in range(160):
        truth = rng.choice("abc")
        for person in ("ana", "ben"):
            vague = "warm" if rng.random() < 0.07 else truth
            labels = f"{truth},{rng.choice('abc')},{vague}"
            rows.append(f"{number // 8},person,Message {number}.,{person},{labels}")
    (tmp_path / "own.csv").write_text("\n".join(rows))
    annotate.import_files(tmp_path / "own.csv", workspace=folder)
    qc.accept(workspace=folder)
    export_dataset(tmp_path / "d", workspace=folder)
    card = (tmp_path / "d" / "README.md").read_text()
    assert "noisy of talk is unreliable by these figures.** Its alpha on imported work" in card
    assert "vague of talk is unreliable by these figures.** Agreement on “warm” is near" in card
    assert "sound of talk is unreliable" not in card
