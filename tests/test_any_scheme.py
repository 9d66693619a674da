"""The contract: every command works on any scheme, or says why it does not apply."""

import csv
import json
import random
import sys
from importlib import import_module

import datasets
import pytest
import typer

from annotate.studio.panel.payload import panel_result
from annotate.studio.panel.sheets import keys_in
from annotate.studio.screens.results import to_result
from guidelines.folder import read_folder
from schemas.beliefs import BeliefChange, raise_concern
from schemas.fields import BeliefList, Choice, Choices, Link, Scale
from schemas.rankings import without_clashes
from tests.annotate.studio.planned import tasks
from tests.command_reference import commands

NAMES = ["plain", "Two words", "a/b", "≥3", "50%", "$5 & <b>", "{{x}}", "naïve", "问", "none", "=1"]
WORDS = [
    "lamp",
    "price",
    "river",
    "maybe",
    "tomorrow",
    "because",
    "never",
    "gladly",
    "why",
    "cost",
    "lesson",
    "window",
]
NO_SCHEME_IN_IT = {
    *("annotate fetch", "annotate studio start", "annotate studio stop", "annotate round"),
    *("annotate people link", "annotate people revoke", "annotate people consent"),
}


def random_declaration(chance, seed):
    unit = "message" if seed % 2 else "exchange"
    roles = ["host", "guest", "Third voice"][: 2 if unit == "exchange" else chance.randint(1, 3)]
    lines = ['name = "random"', f'unit = "{unit}"', f"roles = {json.dumps(roles)}"]
    kinds = ["choice", *chance.sample(["choice", "choices", "scale", "items", "sentence"], 3)]
    names = chance.sample(["desire", "emotion", "comment", "flags", "label", "mode", "on"], 5)
    for name, kind in zip(names, kinds + ["beliefs"] * (seed % 3 == 0), strict=False):
        lines += [f"[fields.{name}]", f'kind = "{kind.replace("items", "scale")}"']
        some = json.dumps(chance.sample(NAMES, chance.randint(2, 6)), ensure_ascii=False)
        lines += {
            "choice": [f"options = {some}", f"ordered = {chance.choice(['true', 'false'])}"],
            "choices": [f"options = {some}", f"allow_none = {chance.choice(['true', 'false'])}"],
            "scale": ["options = [-2, -1, 0, 1, 2]"],
            "items": ["options = [1, 2, 3]", f"items = {some}"],
        }.get(kind, [])
        lines += [f'speaker = "{chance.choice(roles)}"'] * (chance.random() < 0.5)
    return "\n".join(lines)


def declaration_with_new_keys(chance, unit):
    """Every key that gives a label another shape, on fields of random kinds and options."""

    def field(name, kinds, *keys):
        some = json.dumps(chance.sample(NAMES[:-2], 4), ensure_ascii=False)
        kind = chance.choice(kinds.split())
        options = {"scale": "options = [1, 2, 3]", "sentence": "", "link": "", "beliefs": ""}
        return [
            f"[fields.{name}]",
            f'kind = "{kind}"',
            options.get(kind, f"options = {some}"),
            *keys,
        ]

    speaker = 'speaker = "guest"' if unit == "exchange" else ""
    forward = chance.choice(["true", "false"])
    return "\n".join(
        [
            *('name = "random"', f'unit = "{unit}"', 'roles = ["host", "guest"]'),
            'opener = "either"' if unit == "exchange" else "",
            *("[fields.act]", 'kind = "choice"', 'options = ["ask", "tell", "hush"]'),
            'groups = { speech = ["ask", "tell"] }',
            *field(
                "rank", "choice", 'items = ["High", "so so"]', "distinct = true", "carries = true"
            ),
            *field("mood", "choices scale", "carries = true"),
            *field("level", "scale", "optional = true"),
            *field("tone", "scale", "optional = true", 'items = ["warm", "firm"]'),
            *field("worries", "beliefs", 'speaker = "guest"'),
            *field("hopes", "beliefs", 'speaker = "host"'),
            *field("guesses", "beliefs", 'speaker = "host"', 'after = ["hopes"]'),
            *field("aside", "sentence choice", "optional = true"),
            *field(
                "cause", "link", 'types = ["of", "a/b"]', "quote = true", f"forward = {forward}"
            ),
            *field("reply_to", "link", "optional = true"),
            *field("outcome", "choice choices", 'per = "dialogue"'),
            *field("manner", "scale sentence", 'per = "speaker"', speaker),
        ]
    )


def write_dialogues(path, scheme, chance):
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["dialogue_id", "speaker", "text"])
        for number in range(10):
            speakers = scheme.roles * 3
            if scheme.unit == "message":
                speakers = chance.sample(speakers, len(speakers))
            elif scheme.either_opens and number % 2:
                speakers = speakers[::-1]
            rows.writerows(
                [f"d{number}", who, " ".join(chance.choices(WORDS, k=6))] for who in speakers
            )


def any_value(field, chance, turn):
    match field:
        case Link():
            link = {"turn": chance.randint(1, turn), "type": chance.choice(field.types or [None])}
            return field.parse([link] * chance.randint(not field.optional, 1))
        case Choice():
            return chance.choice(field.options)
        case Choices():
            chosen = chance.sample(field.options, chance.randint(not field.allow_none, 2))
            return [option for option in field.options if option in chosen]
        case Scale():
            return {item: chance.choice(field.levels) for item in field.items}
        case BeliefList():
            raised = [raise_concern(turn, " ".join(chance.choices(WORDS, k=4)))]
            return BeliefChange(raised=raised * chance.randint(0, 1)).value()
    return " ".join(chance.choices(WORDS, k=4))


def as_cell(field, value):
    if isinstance(field, Link) and value:
        return [link | {"start": None, "end": None} for link in value]
    return None if field.optional and value == "none" else value


class Shell:
    """Runs the commands in this process, and remembers which."""

    def __init__(self, monkeypatch, capsys):
        self.ran, self._monkeypatch, self._capsys = [], monkeypatch, capsys

    def __call__(self, line, *more, codes=(0,), as_json=True):
        words = [*line.split(), *map(str, more), *["--json"] * as_json]
        self.ran.append(line)
        self._monkeypatch.setattr(sys, "argv", words)
        with pytest.raises(SystemExit) as stop:
            import_module(f"{words[0]}.cli").main()
        said = self._capsys.readouterr()
        assert (stop.value.code or 0) in codes, f"{words}: {said.err}"
        return json.loads(said.out) if as_json else said.out

    def both(self, line, *more, codes=(0,)):
        self(line, *more, codes=codes, as_json=False)
        return self(line, *more, codes=codes)


@pytest.mark.parametrize("seed", ["tutoring", 0, 1, "message", "exchange"])
def test_every_command_takes_the_scheme(
    seed, tmp_path, examples, studio, server, monkeypatch, capsys, request
):
    if in_panel := seed in ("message", "exchange"):
        request.getfixturevalue("panel")
    monkeypatch.chdir(tmp_path)
    run, chance, workspace = Shell(monkeypatch, capsys), random.Random(seed), tmp_path / "workspace"
    run("annotate scheme new s")
    declaration = examples / "tutoring" / "scheme.toml"
    if in_panel:
        text = declaration_with_new_keys(chance, seed)
    else:
        text = declaration.read_text() if seed == "tutoring" else random_declaration(chance, seed)
    (tmp_path / "s" / "scheme.toml").write_text(text, encoding="utf-8")
    scheme = read_folder(tmp_path / "s").scheme
    write_dialogues(tmp_path / "talk.csv", scheme, chance)
    run("annotate scheme add s")
    turns = run("annotate import talk.csv")["turns"]
    assert run.both("annotate pretag")["turns"] == turns
    drafted = run("annotate pretag --model m --out rows.jsonl --base-url", server.url)
    assert (drafted["turns"], drafted["failed"]) == (turns, 0)
    run.both("annotate show")
    run("annotate backup copy")
    run("annotate restore copy -w simulated")
    run("qc simulate -w simulated")
    run.both("qc report -w simulated --html report.html --tables tables", codes=(0, 1))
    run("qc accept -w simulated")
    run.both("qc disputes -w simulated")

    ana, ben, cai = (f"{name}.{seed}" for name in ("ana", "ben", "cai"))
    pushed = run(
        f"annotate push correction --annotators {ana},{ben} --overlap 2 --blind 1 --skip-exam"
    )
    given = {}
    for project in pushed["projects"]:
        held = studio.tasks(project["id"])
        there = {key: task["id"] for task in held for key in keys_in(task["data"])}
        sheets = {}
        for round_, task in tasks(workspace, project["annotator"]):
            for turn, asked in task.question.asked.items():
                values = {name: any_value(scheme.field(name), chance, turn) for name in asked}
                given.setdefault((task.dialogue, turn), without_clashes(scheme.fields, values, {}))
            own = {turn: dict(given[task.dialogue, turn]) for turn in task.question.asked}
            if in_panel:
                sheet = sheets.setdefault(there[task.key], {})
                sheet |= {turn: {"values": values} for turn, values in own.items()}
            else:
                result = to_result(round_, task, own.get(task.turn, {"turns": own}))
                studio.annotate(project["annotator"], there[task.key], result)
        for number, sheet in sheets.items():
            studio.annotate(project["annotator"], number, panel_result({"turns": sheet}))
    assert run("annotate pull")["invalid"] == 0
    assert run("annotate status")["next"] == "qc accept"
    assert run("qc accept --rule unanimous")["accepted"] == turns == len(given)
    assert run.both("annotate status")["next"].startswith("exports dataset")
    report = run.both("qc report", codes=(0, 1))["fields"]
    assert report[scheme.fields[0].name]["percent"]["value"] == 1

    run("exports dataset first --version 1.0")
    loaded = datasets.load_dataset("first", scheme.name, cache_dir=tmp_path / "cache")
    rows = {(row["dialogue_id"], row["turn"]): row for split in loaded.values() for row in split}
    assert len(rows) == 10 * 3 * (len(scheme.roles) if scheme.unit == "message" else 1)
    for field in (field for field in scheme.fields if field not in scheme.belief_fields):
        published = {key: row[field.name] for key, row in rows.items()}
        assert published == {
            key: as_cell(field, given.get(key, {}).get(field.name)) for key in rows
        }
    for field in scheme.belief_fields:
        for key in (key for key in given if field.name in given[key]):
            raised = [one["text"] for one in rows[key][field.name] if one["since_turn"] == key[1]]
            assert raised == [one["text"] for one in given[key][field.name]["raised"]]

    for line in ("scheme list", "people", "round list", "redact", f"calibrate {drafted['run']}"):
        run.both(f"annotate {line}", codes=(0, 2) if "calibrate" in line else (0,))
    for line in ("qc audit", "qc score", "qc estimate"):
        run.both(line)
    runs = [one["name"] for one in run("annotate status")["schemes"][scheme.name]["runs"]][:2]
    run.both("qc compare", *runs)
    assert run("qc combine", *runs)["turns"] == turns
    run("exports benchmark questions --split train")
    assert run("exports review sheet.xlsx")["rows"] == len(rows)
    for line in (
        "annotate summarize",
        *(f"exports {x} {x}" for x in ("experience", "native", "chat")),
    ):
        said = run(line, codes=(0, 2))
        assert said.get("rows") or "persuasion" in said["error"] or scheme.name in said["error"]
    run(f"annotate push exam --form accepted --annotators {cai}")
    run.both("annotate round reassign exam --from", cai, "--to", f"dee.{seed}", codes=(0, 2))
    run("annotate round close exam")
    run.both("qc grade", codes=(0, 1))

    first = scheme.fields[0]
    name, turn = next(key for key in given if first.name in given[key])
    other = next(option for option in first.options if option != given[name, turn][first.name])
    run("annotate set --why slip --turn", turn, name, f"{first.name}={other}")
    run("annotate remove --why withdrawn --yes", "d7" if name != "talk/d7" else "d6")
    run("exports dataset second --version 1.1")
    assert str(other) in json.dumps(run.both("exports diff first second"), ensure_ascii=False)
    assert run("annotate import second -w colleague")["dialogues"] == 9

    apps = {name: import_module(f"{name}.cli").app for name in ("annotate", "qc", "exports")}
    known = {
        n for name, app in apps.items() for n, _ in commands(name, typer.main.get_command(app))
    }
    assert {n for n in known if not any(x.startswith(n) for x in run.ran)} <= NO_SCHEME_IN_IT
