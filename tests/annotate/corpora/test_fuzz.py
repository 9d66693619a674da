"""Whatever a file holds, a reader gives a corpus or an InputError."""

import copy
import io
import json
import zipfile
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotate.corpora.reading import read_corpus
from annotate.input import files
from guidelines.builtin import SCHEMES
from schemas.errors import InputError
from tests import samples

SEEDS = [
    samples.question_rows(1),
    [samples.tom_bpd_entry() | {"tomkit": {"id": "a/b", "split": "test", "origin": "model"}}],
    samples.mentos_rows(),
    [{"situation": "s", "dialog": samples.mentos_rows()[-1]["conversation"]}],
    [
        {"dialogue_id": n, "speaker": s, "text": t}
        for n, s, t in samples.table_rows(1, samples.POOL)
    ],
]
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.sampled_from(["", "\ud83d", "seeker", "x says:"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "a"]), inner)
    ),
    max_leaves=4,
)
fuzz = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def zipped(name, text):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def workbook():
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in [["dialogue_id", "speaker", "text"], *samples.table_rows(1, samples.POOL)]:
        book.active.append(row)
    book.save(data)
    return data.getvalue()


FILES = [
    json.dumps(SEEDS[1]).encode(),
    b'dialogue_id,speaker,text\n1,persuader,"Come, do."\n1,persuadee,No.\n',
    zipped("m.jsonl", json.dumps(SEEDS[2])),
    workbook(),
]


def check(path):
    with suppress(InputError):
        corpus = read_corpus(path)
        for dialogue in corpus.dialogues:
            scheme, track = SCHEMES[dialogue.scheme], corpus.tracks.get(dialogue.id, {})
            rows = list(scheme.rows(dialogue, track, dict.fromkeys(track, "")))
            assert track.keys() <= {turn.number for turn in scheme.turns(dialogue)}
            assert json.dumps(rows, ensure_ascii=False, allow_nan=False).encode()
            assert dialogue.model_dump_json()


@fuzz
@given(
    st.sampled_from(SEEDS), st.lists(st.tuples(st.integers(0, 500), JSON), min_size=1, max_size=3)
)
def test_any_value_in_any_place(tmp_path, seed, changes):
    records = copy.deepcopy(seed)
    for at, value in changes:
        found = list(places(records))
        holder, key = found[at % len(found)]
        holder[key] = value
    check(samples.write_json(tmp_path / "f", records))


@fuzz
@given(st.integers(0, 3), st.floats(0, 1), st.integers(0, 3), st.binary(max_size=3), st.booleans())
def test_any_damage_to_the_bytes(tmp_path, which, where, lost, put, cut):
    data = FILES[which]
    at = int(where * len(data))
    (tmp_path / "f").write_bytes(data[:at] + put + (b"" if cut else data[at + lost :]))
    check(tmp_path / "f")


def test_input_past_the_limits_is_refused(tmp_path, monkeypatch):
    (tmp_path / "deep").write_text('{"a":' * 100_000)
    with pytest.raises(InputError, match="nested too deeply"):
        read_corpus(tmp_path / "deep")
    long = samples.write_table(tmp_path / "long", samples.table_rows(1, ["a"] * 10_001))
    with pytest.raises(InputError, match="limit of 10,000 messages"):
        read_corpus(long)
    monkeypatch.setattr(files, "MAX_BYTES", 10_000)
    (tmp_path / "packed").write_bytes(zipped("m.jsonl", " " * 20_000))
    for name in ("packed", "deep"):
        with pytest.raises(InputError, match="1 GiB"):
            read_corpus(tmp_path / name)
