import pytest

from tests.infer.papers import run_paper
from tests.infer.persuasion.scripted import with_logprobs
from tests.infer.support.parts import play, support_rows, talk
from tests.infer.test_tombench import question
from tests.samples import write_json, write_lines

pytest.importorskip("peft")


def test_the_script_goes_from_the_corpus_to_each_table(access, server, tiny, tmp_path, monkeypatch):
    server.script = lambda body: with_logprobs({"A": 0.9}) if body.get("logprobs") else play(body)
    said = [{("User", "AI")[at % 2]: text} for at, text in enumerate(talk("garden"))]
    states = ("Belief", "Emotion", "Intention")
    questions = [question(n, f"{state}: Any", ["x", "y"], "A") for n, state in enumerate(states)]
    files = {
        "--mentos": write_json(tmp_path / "mentos.json", support_rows()),
        "--extes": write_json(tmp_path / "ExTES.json", [{"scene": "Home", "content": said}]),
        "--tombench": write_lines(tmp_path / "Some Task.jsonl", questions),
    }
    folder, options = tmp_path / "paper", [word for pair in files.items() for word in pair]
    options += ["--backbones", tiny, "--generators", "g", "--judge", "j", "--published"]
    options += ["--base-url", server.url, "--metrics", "bleu4,distinct3", "--limit", 1]
    options += ["--tombench-models", "g"]  # A random model names no option.
    code, printed = run_paper(monkeypatch, "mentos", folder, *options)
    assert code == 0, printed
    assert (folder / "tables" / "support-statistics.csv").exists()
    assert len(list(folder.glob("mentos-*/adapter_model.safetensors"))) == 1
    assert len(list(folder.glob("runs/*/report.md"))) == 2
    assert len(list(folder.glob("runs/tombench-*/tables.md"))) == 1
