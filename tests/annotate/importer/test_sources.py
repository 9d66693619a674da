"""The same dialogues from every kind of source."""

import hashlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import datasets
import pandas as pd
import pytest

from annotate.corpora.reading import read_corpus
from annotate.importer.command import import_files
from annotate.workspace.database import open_workspace
from annotate.workspace.imported_files import corpus_credits
from annotate.workspace.labels import authors
from schemas.errors import InputError
from tests import samples
from tests.annotate.importer.stored import dialogues, labels, reasons, said

TEXTS = ["Come along.", "NA", "It is free.", "007"]
ROLES = ["persuader", "persuadee"] * 2
COLUMNS = {
    "dialogue_id": [7] * 4,
    "speaker": ROLES,
    "text": TEXTS,
    "strategy": [["Task Inquiry"], None, [], None],
    "desire": [None, -1, None, 1],
}


def as_file(name, write):
    def make(folder):
        write(pd.DataFrame(COLUMNS), folder / name)
        return folder / name

    return make


def saved(folder):
    classes = datasets.ClassLabel(names=["persuadee", "persuader"])
    dataset = datasets.Dataset.from_dict(COLUMNS | {"speaker": [1, 0, 1, 0]})
    dataset.cast_column("speaker", classes).save_to_disk(folder / "saved")
    return folder / "saved"


def repository(folder):
    (folder / "repo").mkdir()
    pd.DataFrame(COLUMNS).to_csv(folder / "repo" / "train.csv", index=False)
    return folder / "repo"


@pytest.mark.parametrize(
    "make",
    [
        as_file("a.parquet", pd.DataFrame.to_parquet),
        lambda _: pd.DataFrame(COLUMNS),
        lambda _: pd.DataFrame(COLUMNS).set_index("dialogue_id"),
        lambda _: datasets.Dataset.from_dict(COLUMNS),
        lambda _: datasets.Dataset.from_dict(COLUMNS).to_iterable_dataset(),
        saved,
        repository,
    ],
)
def test_every_source_gives_the_same(tmp_path, w, make):
    result = import_files(make(tmp_path), workspace=w, corpus="own")
    assert (result.skipped, result.warnings) == ([], [])
    assert said(w, "own/7") == [(role, "", text) for role, text in zip(ROLES, TEXTS, strict=True)]
    assert labels(w, "strategy", "desire") == [(["Task Inquiry"], -1), ([], 1)]
    assert "dialogues=1, turns=2" in repr(result)


def test_splits_are_kept_though_each_numbers_its_own_dialogues(w):
    other = COLUMNS | {"text": samples.lines("tea", 4)}
    parts = {"train": datasets.Dataset.from_dict(COLUMNS), "dev": datasets.Dataset.from_dict(other)}
    import_files(datasets.DatasetDict(parts), workspace=w)
    splits = {name: dialogue.split for name, dialogue in dialogues(w).items()}
    assert splits == {"table/7": "train", "table/dev-7": "validation"}


def test_what_is_no_source_is_refused(tmp_path, w):
    (tmp_path / "empty").mkdir()
    (repository(tmp_path) / "train-copy.csv").write_text("a,b")
    with pytest.raises(InputError, match="several tables"):
        import_files(tmp_path / "repo", workspace=w)
    cut = as_file("a.parquet", pd.DataFrame.to_parquet)(tmp_path)
    cut.write_bytes(cut.read_bytes()[:-30])
    for given, cause in [(tmp_path / "empty", "Name the files"), (cut, "cut-off"), (7, "A path")]:
        with pytest.raises(InputError, match=cause):
            import_files([given], workspace=w)
    assert not w.exists()


def test_chat_messages(tmp_path, w):
    parts = [{"type": "text", "text": "No."}, {"type": "image_url", "image_url": {}}]
    messages = [
        {"role": "system", "content": "Sell tea."},
        {"role": "assistant", "content": "Tea?"},
        {"role": "tool", "content": "{}"},
        {"role": "user", "content": parts, "desire": -1},
    ]
    records = [{"id": "x", "model": "m", "messages": messages}, {"messages": messages[1::2]}]
    file = samples.write_lines(tmp_path / "chats.jsonl", [*records, records[0]])
    with pytest.raises(InputError, match="--speaker 'assistant=ROLE'"):
        import_files(samples.write_lines(tmp_path / "one.jsonl", records), workspace=w)
    result = import_files(
        file, workspace=w, speakers={"assistant": "persuader", "user": "persuadee"}
    )
    first = dialogues(w)["chats/x"]
    assert (first.background, first.meta, first.turn(1).reply.text) == (
        "Sell tea.",
        {"model": "m"},
        "No.",
    )
    assert (result.dialogues, result.labels) == (2, 2)
    assert "repeats the id" in reasons(result.skipped)
    assert "tool's message was left out" in reasons(result.warnings)


def test_a_convokit_folder(tmp_path, w):
    def utterance(name, parent, speaker, root="c", **meta):
        said = {"id": name, "conversation_id": root, "reply-to": parent, "speaker": speaker}
        return said | {"text": f"Line {name}.", "timestamp": None, "meta": meta}

    (folder := tmp_path / "kit").mkdir()
    chain = [utterance("b", "a", "u2", desire=1), utterance("a", None, "u1")]
    thread = [utterance(n, parent, "u1", "t") for n, parent in (("x", None), "yx", "zx")]
    samples.write_lines(folder / "utterances.jsonl", chain + thread)
    samples.write_json(folder / "conversations.json", {"c": {"meta": {"topic": "tea"}}})
    samples.write_json(folder / "speakers.json", {"u1": {"meta": {"role": 0}}, "u2": {"role": 1}})
    result = import_files(folder, workspace=w, speakers={"0": "persuader", "1": "persuadee"})
    assert said(w, "kit/c") == [("persuader", "", "Line a."), ("persuadee", "", "Line b.")]
    assert (dialogues(w)["kit/c"].meta, labels(w, "desire")) == ({"topic": "tea"}, [(1,)])
    assert "replies branch" in reasons(result.skipped)


def test_a_name_on_the_hub(tmp_path):
    data, commit = pd.DataFrame(COLUMNS).to_parquet(), "a" * 40

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            name, body = "data/test.parquet", data
            if "/tree/" in self.path:
                body = json.dumps(
                    [{"type": "file", "path": name, "size": len(data), "oid": "0"}]
                ).encode()
            elif self.path.startswith("/api/"):
                files = [{"rfilename": name, "size": len(data)}]
                body = json.dumps({"id": "lab/talks", "sha": commit, "siblings": files}).encode()
            self.send_response(200 if "lab/talks" in self.path else 404)
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", hashlib.sha256(data).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        env = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "hf"),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_XET": "1",
        }
        found, missing = (
            samples.run_command("annotate", "import", name, cwd=tmp_path, env=env)
            for name in ("lab/talks", "hf:lab/other")
        )
        server.shutdown()
    assert found.returncode == 0, found.stderr
    assert dialogues(tmp_path / "workspace")["talks/7"].split == "test"
    assert (missing.returncode, "the Hub did not give it" in missing.stderr) == (2, True)


class TestCredit:
    def credit(self, workspace):
        with open_workspace(workspace) as opened:
            makers = {
                a.name: (a.origin, a.details.get("labels_of")) for a in authors(opened).values()
            }
            return makers, {name: one.public for name, one in corpus_credits(opened).items()}

    def test_a_layout_earns_none(self, tmp_path, w):
        file = samples.write_json(tmp_path / "ToM_BPD.json", [samples.tom_bpd_entry()])
        assert import_files(file, workspace=w).warnings[0].kind == "credit"
        assert self.credit(w) == ({"import:tom-bpd-layout": ("unknown", None)}, {})

    def test_a_part_of_a_corpus_is_known_and_an_edit_is_not(self, corpora, tmp_path, w):
        entries = json.loads((corpora / "ToM_BPD.json").read_bytes())[40:45]
        import_files(samples.write_json(tmp_path / "a.json", entries), workspace=w)
        public = {"tom-bpd": ["persuasivetom", "tom-bpd"]}
        assert self.credit(w) == ({"import:tom-bpd": ("people", "tom-bpd")}, public)
        entries[0]["dialog"][1]["annotation"]["belief"] = "another belief"
        edited = samples.write_json(tmp_path / "b.json", entries)
        import_files(edited, workspace=tmp_path / "v", origin="model")
        makers = {"import:tom-bpd-layout": ("model", None)}
        assert self.credit(tmp_path / "v") == (makers, {"tom-bpd": ["persuasivetom"]})

    def test_public_dialogues_keep_their_terms_in_any_table(self, corpora, w):
        one = max(read_corpus(corpora / "FailedESConv.json").dialogues, key=lambda d: len(d.turns))
        rows = [{"dialogue_id": 1, "speaker": u.speaker, "text": u.text} for u in one.utterances]
        import_files(pd.DataFrame(rows), workspace=w)
        assert self.credit(w)[1] == {"table": ["esconv"]}

    def test_a_citation_and_a_licence_can_come_later(self, w):
        import_files(pd.DataFrame(COLUMNS), workspace=w, citation="Us (2026).")
        import_files(pd.DataFrame(COLUMNS), workspace=w, licence="cc0-1.0")
        with open_workspace(w) as opened:
            credit = corpus_credits(opened)["table"]
        assert (credit.citation, credit.licence) == ("Us (2026).", "cc0-1.0")
