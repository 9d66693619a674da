"""Whatever a result or an export holds, pulling stores it or gives an InputError."""

import copy
import json
import shutil
from contextlib import suppress
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qc
from annotate.rounds.plan import plan_round
from annotate.studio.pull import pull
from annotate.studio.screens.results import from_result
from annotate.study.status import workspace_status
from annotate.workspace.database import to_json
from schemas.errors import InputError
from tests.annotate.studio.planned import (
    COST,
    TIME,
    add_dialogues,
    answer,
    beliefs,
    exported,
    tasks,
)
from tests.annotate.studio.transcripts import replayed
from tests.study import ANA, BEN, CAI, drafts

pytestmark = pytest.mark.timeout(120)

SCHEMES = ("persuasion", "support")
KINDS = [
    *(
        (name, scheme)
        for name in ("exam", "correction", "blind", "adjudication", "comparison")
        for scheme in SCHEMES
    ),
    ("rating", "support"),
]
ODD = [
    *(None, True, 0, -1, 2**63, 10**400, 1.5, 1e308, -1e308, float("nan"), float("inf")),
    *("", " ", "0", "1", "-1", "²", "nan", "inf", "1e999", "9" * 5000, "word " * 3000),
    *("\ud83d", "a\ud83d", "\x00", "other", "discard", "unlisted", "opt_out", "tie", "flags"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2020-01-01"),
    *([], [[]], ["0", "0"], {}, {"id": 2**70}, {"id": 1, "email": "\ud83d"}, {"text": ["x"]}),
]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A workspace with every kind of round, and for each a task with a valid annotation."""
    top = tmp_path_factory.mktemp("fuzz")
    folder = top / "workspace"

    def plan(kind, who, **options):
        plan_round(kind, who, workspace=folder, skip_exam=True, **options)

    for scheme in SCHEMES:
        add_dialogues(folder, scheme, [3])
    plan("correction", CAI, round_name="blind", blind=1.0)
    plan("correction", [ANA, BEN], overlap=2, again=True)
    for scheme in SCHEMES:
        for pair in tasks(folder, BEN, scheme=scheme):
            flags = {} if pair[1].turn else {1: {"flags": ["ambiguous"]}}
            answer(folder, BEN, pair, flags, flags=[] if flags else ["ambiguous"])
        plan("comparison", ANA, files=replayed(top, [2], scheme=scheme))
    qc.accept(workspace=folder, exclude=[ANA, CAI])
    for kind in ("exam", "rating", "adjudication"):
        plan(kind, ANA)

    seeds = {}
    for name, scheme in KINDS:
        email = CAI if name == "blind" else ANA
        pair = tasks(folder, email, name, scheme)[0]
        entry = exported(
            email, pair, valid(*pair), flags=["ambiguous"] * bool(pair[1].turn), comment="Odd"
        )
        assert from_result(*pair, entry["annotations"][0]["result"]).value
        seeds[name, scheme] = pair, entry | {"id": 1}
    return folder, seeds


def draft(scheme, turn):
    if scheme == "support":
        return drafts.support("it", 2)
    changes = {1: beliefs(raised=[COST, TIME]), 3: beliefs(["Fine."], resolved=[COST.id, TIME.id])}
    return drafts.persuasion("it", turn) | {"beliefs": changes.get(turn, beliefs())}


def valid(round_, task):
    values = draft(round_.scheme, 1)
    if task.mode == "exam":
        values |= {field: options[0] for field, options in task.question.options.items()}
    if not task.turn:
        values = {turn: draft(round_.scheme, turn) for turn in task.turns}
    return {
        "rating": {criterion.key: 2 for criterion in round_.settings.criteria},
        "comparison": {dimension.key: "a" for dimension in round_.settings.dimensions},
        "adjudication": {"choice": "other", "values" if task.turn else "turns": values},
    }.get(round_.kind, values)


def places(value, skip=()):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list) and key not in skip:
            yield from places(value[key], skip)


def damaged(value, data, skip=()):
    """A copy in which a few parts are replaced, removed or swapped in from elsewhere."""
    value = copy.deepcopy(value)
    for _ in range(data.draw(st.integers(1, 3))):
        if not (found := list(places(value, skip))):
            break
        spot = st.integers(0, len(found) - 1).map(found.__getitem__)
        holder, key = data.draw(spot)
        match data.draw(st.sampled_from(["odd", "odd", "odd", "gone", "moved"])):
            case "odd":
                holder[key] = copy.deepcopy(ODD[data.draw(st.integers(0, len(ODD) - 1))])
            case "gone":
                del holder[key]
            case "moved":
                source, name = data.draw(spot)
                holder[key] = copy.deepcopy(source[name])
    return value


def pulled_safely(study, content):
    """Into a copy of the workspace. What is reported can be printed, and a repeat adds nothing."""
    folder, file = study[0].with_name("copy"), study[0].with_name("export.json")
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(study[0], folder)
    file.write_bytes(content)
    with suppress(InputError):
        first, again = (pull([file], workspace=folder) for _ in range(2))
        assert (again.new, again.updated, again.invalid, again.skipped) == (0, 0, 0, 0)
        for result in (first, workspace_status(workspace=folder)):
            json.dumps(asdict(result), allow_nan=False, ensure_ascii=False).encode()


@pytest.mark.parametrize("kind", KINDS, ids="-".join)
@settings(max_examples=40)
@given(data=st.data())
def test_any_result_gives_a_value_or_a_fault(study, kind, data):
    pair, entry = study[1][kind]
    reading = from_result(*pair, damaged(entry["annotations"][0]["result"], data))
    assert bool(reading.value) != bool(reading.reason)
    (reading.reason + reading.comment + to_json(reading.value)).encode()


@settings(max_examples=40)
@given(data=st.data())
def test_damaged_results_of_every_round_are_stored(study, data):
    entries = [copy.deepcopy(entry) for _, entry in study[1].values()]
    for entry in entries:
        (annotation,) = entry["annotations"]
        annotation["result"] = damaged(annotation["result"], data)
    pulled_safely(study, json.dumps(entries).encode())


@settings(max_examples=80)
@given(data=st.data(), kind=st.sampled_from(KINDS))
def test_a_damaged_export(study, kind, data):
    entries = damaged([study[1][kind][1]], data, skip=["result"])
    pulled_safely(study, json.dumps(entries).encode())


@pytest.mark.parametrize("field", ["id", "completed_by", "updated_by", "lead_time", "updated_at"])
def test_every_odd_value_in_an_annotations_own_fields(study, field):
    entry = study[1]["exam", "support"][1]
    annotations = [entry["annotations"][0] | {"id": n, field: odd} for n, odd in enumerate(ODD)]
    pulled_safely(study, json.dumps([entry | {"annotations": annotations}]).encode())


@pytest.mark.parametrize("seconds", [-5, 1e308, float("nan")])
def test_an_impossible_time_is_unknown_and_the_answer_counts(study, seconds):
    entry = copy.deepcopy(study[1]["exam", "support"][1])
    entry["annotations"][0]["lead_time"] = seconds
    pulled_safely(study, json.dumps(entry).encode())
    status = workspace_status(workspace=study[0].with_name("copy"), scheme="support")
    (exam,) = (each for each in status.annotators if each.round == "exam")
    assert (exam.done, exam.seconds_per_task) == (1, None)


@settings(max_examples=20)
@given(start=st.integers(0, 900), length=st.integers(0, 900), insert=st.binary(max_size=4))
def test_an_export_with_damaged_bytes(study, start, length, insert):
    content = json.dumps([study[1]["comparison", "support"][1]]).encode()
    pulled_safely(study, content[:start] + insert + content[start + length :])
