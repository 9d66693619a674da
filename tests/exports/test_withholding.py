import json

import pyarrow.parquet as pq

import annotate
import exports
import qc


def everything(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    tables = [pq.read_table(path).to_pylist() for path in files if path.suffix == ".parquet"]
    return json.dumps(tables) + "".join(p.read_text() for p in files if p.suffix != ".parquet")


def test_no_label_gives_away_the_words_of_a_discarded_dialogue(tmp_path, examples):
    w = tmp_path / "w"
    annotate.pretag_dialogues([examples / "persuasion.csv"], workspace=w)
    qc.simulate(workspace=w)
    discarded = qc.accept(workspace=w, rule="unanimous", discard_disputed=True).discarded
    exports.export_dataset(tmp_path / "out", workspace=w, include_pretags=True)
    shown = [annotate.show_dialogue(one.record, workspace=w) for one in discarded]
    drafted = {b.text for one in shown for turn in one.turns for b in turn.beliefs}
    quotes = [text for text in drafted if len(text.split()) > 4]
    published = everything(tmp_path / "out")
    assert len(quotes) > 3
    assert [text for text in quotes if text in published] == []
    assert "[withheld 1]" in published


def test_an_annotators_address_in_another_column_stays_behind(tmp_path):
    (file := tmp_path / "own.csv").write_text(
        "dialogue_id,speaker,text,desire,annotator,checker\n"
        "d,persuader,Join us.,,ana@uni.example,ana@uni.example\n"
        "d,persuadee,Gladly.,1,ana@uni.example,ana@uni.example\n"
    )
    annotate.import_files(file, workspace=tmp_path / "w")
    qc.accept(workspace=tmp_path / "w")
    exports.export_dataset(tmp_path / "out", workspace=tmp_path / "w")
    assert "checker" not in everything(tmp_path / "out")
    assert "uni.example" not in everything(tmp_path / "out")
