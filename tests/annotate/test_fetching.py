import json
import subprocess
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from annotate.corpora.catalogue import CATALOGUE
from annotate.corpora.reading import read_corpus
from annotate.importer.downloads import fetch_corpus
from schemas.errors import InputError
from tests import samples


@pytest.fixture
def mirror(tmp_path):
    """Put a corpus's file on a loopback server, and give the server's address."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def serve(name, inside, data):
            path = tmp_path / "site" / CATALOGUE[name].repository / CATALOGUE[name].commit / inside
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            return f"http://127.0.0.1:{server.server_port}"

        yield serve
        server.shutdown()


def test_the_command_downloads_checks_and_shows_the_terms(mirror, corpora, tmp_path):
    url = mirror("mentos", "MENTOS.zip", (corpora / "MENTOS.zip").read_bytes())
    done = samples.run_command("annotate", "fetch", "MENTOS", "--mirror", url, cwd=tmp_path)
    assert "1,300 dialogues, checked by git blob id" in done.stdout
    assert "CC BY-NC 4.0" in done.stdout
    assert "annotate import workspace/corpora/MENTOS.zip" in done.stdout


def test_questions_are_fetched_for_infer_and_not_for_import(mirror, corpora, tmp_path):
    for inside in CATALOGUE["tombench"].files:
        real = corpora / "tombench" / inside.removeprefix("data/")
        url = mirror("tombench", inside, real.read_bytes())
    done = samples.run_command("annotate", "fetch", "ToMBench", "--mirror", url, cwd=tmp_path)
    assert done.stdout.count("checked by git blob id") == 20
    assert "Next: infer eval tombench workspace/corpora --model" in done.stdout


def test_a_blob_id_is_gits(mirror, tmp_path, monkeypatch):
    data = json.dumps(samples.mentos_rows()).encode()
    blob = subprocess.check_output(["git", "hash-object", "--stdin"], input=data).decode().strip()
    monkeypatch.setitem(CATALOGUE, "mentos", replace(CATALOGUE["mentos"], files={"m": blob}))
    url = mirror("mentos", "m", data)
    downloads = [fetch_corpus("mentos", tmp_path / "to", mirror=url).files[0] for _ in range(2)]
    assert [(f.checked_by, f.downloaded) for f in downloads] == [
        ("git blob id", True),
        ("git blob id", False),
    ]


@pytest.mark.parametrize(
    ("name", "inside", "data", "cause"),
    [
        ("mentos", "MENTOS.zip", b"other", "has the git blob id"),
        ("mentos", "elsewhere", b"", "HTTP 404"),
        (
            "tom-bpd",
            "data/ToM_BPD.json",
            b"<html>Sign in</html>",
            r"ToM_BPD\.json is a saved web page",
        ),
        (
            "tom-bpd",
            "data/ToM_BPD.json",
            json.dumps(samples.mentos_rows()).encode(),
            "layout mentos",
        ),
        (
            "tom-bpd",
            "data/ToM_BPD.json",
            json.dumps([samples.tom_bpd_entry()]).encode(),
            "does not hold the dialogues and labels of ToM-BPD",
        ),
    ],
)
def test_a_wrong_download_is_not_kept(mirror, tmp_path, name, inside, data, cause):
    with pytest.raises(InputError, match=cause):
        fetch_corpus(name, tmp_path / "to", mirror=mirror(name, inside, data))
    assert list((tmp_path / "to").iterdir()) == []


def test_the_pinned_ids_are_those_of_the_real_files(mirror, corpora, tmp_path):
    for inside in CATALOGUE["persuasivetom"].files:
        url = mirror("persuasivetom", inside, (corpora / inside.removeprefix("data/")).read_bytes())
    result = fetch_corpus("persuasivetom", tmp_path / "to", mirror=url)
    assert [file.dialogues for file in result.files] == [525, 502]


def test_tom_bpd_is_checked_by_its_content(mirror, corpora, tmp_path):
    url = mirror("tom-bpd", "data/ToM_BPD.json", (corpora / "ToM_BPD.json").read_bytes())
    (file,) = fetch_corpus("tom-bpd", tmp_path / "to", mirror=url).files
    assert (file.dialogues, file.checked_by) == (519, "content")


def test_esconvs_failed_dialogues_are_credited_to_esconv(corpora):
    assert read_corpus(corpora / "FailedESConv.json").public == "esconv"
