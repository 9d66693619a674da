"""The card's lengths and label counts, against the published rows."""

import pandas as pd

from exports import export_dataset
from tests.exports.test_card_of_a_study import cells
from tests.study import Study


def test_the_card_counts_the_published_rows_and_no_unchecked_label(tmp_path):
    folder, out = tmp_path / "w", tmp_path / "d"
    study = Study(folder)
    study.add_dialogues("persuasion", [3, 2, 3], accepted=True)
    study.add_dialogues("persuasion", [4], corpus="drafted")
    export_dataset(out, workspace=folder, include_pretags=True)
    rows = pd.concat(map(pd.read_parquet, (out / "persuasion").glob("*.parquet")))
    checked = rows[~rows.source.str.startswith("pretag:")]
    assert (len(rows), len(checked)) == (12, 8)
    for title, value in {
        "Utterances per dialogue": 24 / 4,
        "Words per persuader utterance": rows.persuader.str.split().map(len).mean(),
        "Mean desire": checked.desire.mean(),
        "Beliefs in force per turn": checked.beliefs.map(len).mean(),
    }.items():
        assert cells(out, f"| {title} |")[1] == f"{value:.2f}"
    counts = checked.strategy.explode().value_counts()
    for label, count in counts.items():
        assert cells(out, f"| {label} |")[2:5] == [str(count), f"{count / counts.sum():.2%}", "8"]
