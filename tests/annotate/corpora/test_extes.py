import json
import zipfile

from annotate.corpora.reading import read_corpus
from tests.samples import EXAM, write_json


def entry(texts=EXAM, scene="Academic Stress"):
    content = [
        {"AI Strategy": "Clarification", "AI": text} if at % 2 else {"User": text}
        for at, text in enumerate(texts)
    ]
    return {"scene": scene, "description": "An exam went badly.", "content": content}


def test_a_dialogue_keeps_its_scenario_and_its_own_strategies(tmp_path):
    corpus = read_corpus(write_json(tmp_path / "ExTES.json", [entry()]))

    [dialogue] = corpus.dialogues
    assert (corpus.layout, dialogue.scheme) == ("extes", "support")
    assert dialogue.meta == {"scenario": "Academic Stress"}
    assert dialogue.background == "An exam went badly."
    assert [u.text for u in dialogue.utterances] == EXAM
    assert dialogue.turn(2).opening.speaker == "seeker"
    assert dialogue.turn(2).reply.strategy == ("Clarification",)


def test_the_release_is_read_from_its_zip_in_any_spelling(tmp_path):
    odd = entry()
    odd["content"][0] = {"user ": EXAM[0]}
    odd["content"][1] = {"AI Strategy": "Clarification", "AI": {"Response": EXAM[1]}}
    odd["content"][2:4] = [odd["content"][2] | odd["content"][3]]
    with zipfile.ZipFile(tmp_path / "ExTES.zip", "w") as archive:
        archive.writestr("ExTES.json", json.dumps([odd]))

    clean = read_corpus(write_json(tmp_path / "clean.json", [entry()]))
    assert read_corpus(tmp_path / "ExTES.zip").dialogues == clean.dialogues


def test_what_cannot_be_read_is_counted(tmp_path):
    gap = entry()
    gap["content"][1] = {"AI Strategy": ""}
    corpus = read_corpus(write_json(tmp_path / "ExTES.json", [gap, {"content": "none"}]))

    assert corpus.dialogues[0].utterances[0].text == f"{EXAM[0]} {EXAM[2]}"
    assert "1 of its messages had no text" in corpus.warnings[0].reason
    assert [notice.reason for notice in corpus.skipped] == ["'content' is not a list of objects"]
