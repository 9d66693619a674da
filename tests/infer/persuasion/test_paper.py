import json

from annotate.corpora.layouts import tom_bpd
from tests.infer.papers import run_paper
from tests.infer.persuasion import scripted
from tests.samples import read_lines


def test_the_script_goes_from_the_corpus_to_each_table(access, server, tmp_path, monkeypatch):
    monkeypatch.setattr(tom_bpd, "RELEASED", 4)  # A release of four, with one test dialogue.
    monkeypatch.setattr(tom_bpd, "TEST", 1)
    corpus = scripted.write_corpus(tmp_path / "ToM_BPD.json", scripted.TRAIN[:4])
    folder = tmp_path / "paper"
    options = ["--corpus", corpus, "--base-url", server.url, "--model", "m", "--judge", "j"]
    code, printed = run_paper(monkeypatch, "ttbys", folder, *options, "--runs", 1)
    assert code == 0, printed
    assert (folder / "tables" / "persuasion-statistics.csv").exists()
    (evaluation,) = folder.glob("runs/persuasion-*/result.json")
    result = json.loads(evaluation.read_text())
    assert {"ttbys", "zero-shot", "cot", "hypothetical-minds", "metamind"} <= {*result["methods"]}
    assert (result["turns"], result["belief"]["measure"]) == (4, "judge")
    (sweep,) = folder.glob("runs/sweep-*/result.json")
    assert all(f'"{over}"' in sweep.read_text() for over in ("alpha", "beta", "size", "summaries"))
    for agent in ("ttbys", "plain", "cot"):
        assert all(row["response"] for row in read_lines(folder / f"{agent}.jsonl"))
