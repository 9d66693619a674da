"""A study lead and their annotators, who use only the names of docs/python-api.md."""

import csv
import json
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow.parquet

import annotate
import exports
import qc
from tests.study.drafts import DRAFTS, ROLES, cell
from tests.study.judging import place_of
from tests.study.screen import Screen
from tests.study.server import StandIn


@dataclass(frozen=True)
class Task:
    """A task on the server."""

    annotator: str
    dialogue: str | None
    """None if it is none of the study's, as in an exam."""
    turn: int | None
    """None for a whole dialogue."""
    turns: tuple[int, ...]
    config: str = field(repr=False)
    held: dict = field(repr=False)
    """The server's record, with `data`, `predictions` and `annotations`."""

    @property
    def answered(self):
        return bool(self.held["annotations"])

    @property
    def blind(self):
        """Whether the screen opens empty."""
        values = [x["value"] for one in self.held.get("predictions", []) for x in one["result"]]
        return all(value == {"text": [""]} for value in values)

    def screen(self):
        return Screen(self.config, self.held)


class Study:
    """A workspace and its server. Tables and exports go into a folder beside the workspace."""

    def __init__(self, workspace):
        self.workspace = Path(workspace)
        self.files = self.workspace.with_name(f"{self.workspace.name}-files")
        self.files.mkdir(parents=True, exist_ok=True)
        self.server = StandIn()
        self._projects = {}
        self._utterances = {}
        self._turns = {}

    def run(self, command, *arguments, **options):
        """Call any public command on this workspace and server."""
        with self.server.in_use():
            return command(*arguments, workspace=self.workspace, **options)

    def save(self, folder):
        """Copy the workspace and the server's state into a new folder."""
        shutil.copytree(self.workspace, folder / "workspace")
        state = {
            "accounts": self.server.accounts,
            "projects": list(self.server.projects.values()),
            "last_number": self.server.last_number,
            "rounds": list(self._projects.items()),
            "utterances": self._utterances,
        }
        (folder / "server.json").write_text(json.dumps(state), encoding="utf-8")

    @classmethod
    def resume(cls, folder, workspace):
        """Go on, in a copy at `workspace`, with the study that was saved in `folder`."""
        study = cls(shutil.copytree(folder / "workspace", workspace))
        state = json.loads((folder / "server.json").read_text(encoding="utf-8"))
        study.server.accounts = state["accounts"]
        study.server.projects = {project["id"]: project for project in state["projects"]}
        study.server.last_number = state["last_number"]
        study._projects = {tuple(key): number for key, number in state["rounds"]}
        study._utterances = state["utterances"]
        return study

    # The lead

    def add_dialogues(
        self, scheme, lengths, *, corpus="made", roles=None, text="", draft=None, accepted=False
    ):
        """Import dialogues with so many rounds of `roles` each, and give their ids.

        `draft(dialogue, turn)` gives a turn's pre-tag, or with `accepted` its label in a finished
        corpus. The built-in schemes have one by default, and False leaves the turns bare. `text`
        is added to every message.
        """
        corpus_name = f"{corpus}_{scheme}"
        rows = [
            {
                "dialogue_id": f"d{number}",
                "speaker": role,
                "text": f"Line {line} of {corpus} {number} by the {role}. {text}".strip(),
            }
            for number, length in enumerate(lengths)
            for line in range(1, length + 1)
            for role in roles or ROLES[scheme]
        ]
        self.import_rows(rows, corpus=corpus_name, scheme=scheme)
        names = [f"{corpus_name}/d{number}" for number in range(len(lengths))]
        self.get_to_know(names)
        draft = DRAFTS.get(scheme) if draft is None else draft
        if accepted:
            self.add_accepted(names, draft)
        elif draft:
            self.add_drafts(names, draft)
        return names

    def get_to_know(self, names):
        """Read these dialogues, so that their tasks are recognised. `add_dialogues` does."""
        for name in names:
            shown = self.show(name)
            self._utterances[name] = shown.utterances
            self._turns[name] = [turn.turn for turn in shown.turns]

    def add_drafts(self, names, draft, run="draft"):
        labels = self._at_every_turn(names, draft)
        return self.import_labels(labels, author=run, origin="model", labels="pretag")

    def add_accepted(self, names, label):
        """Import `label(dialogue, turn)` as a finished corpus, which is accepted at once."""
        return self.import_labels(self._at_every_turn(names, label), origin="people")

    def import_labels(self, by_dialogue, **options):
        """Import {dialogue: {turn: {field: value}}} as a table. Beliefs are a cell's text."""
        rows = [
            {"dialogue_id": name, "turn": turn} | {key: cell(v) for key, v in values.items()}
            for name, turns in by_dialogue.items()
            for turn, values in turns.items()
            if values
        ]
        return self.import_rows(rows, **options)

    def import_rows(self, rows, **options):
        table = self.files / f"table-{len(list(self.files.glob('table-*'))) + 1}.csv"
        with table.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
            writer.writeheader()
            writer.writerows(rows)
        return self.run(annotate.import_files, [table], **options)

    def push(self, kind, annotators, **options):
        """Hand out a round. Nobody needs an exam unless `skip_exam` is False."""
        for annotator in annotators:
            self.server.sign_up(annotator)
        if kind not in ("exam", "comparison"):
            options.setdefault("skip_exam", True)
        pushed = self.run(annotate.push, kind, annotators, **options)
        for project in pushed.projects:
            self._projects[project.annotator, project.round, project.scheme] = project.id
        return pushed

    def pull(self):
        return self.run(annotate.pull)

    def accept(self, **options):
        return self.run(qc.accept, **options)

    # The annotators. What they submit stays on the server until the next pull.

    def tasks(self, annotator, round_name="correction", scheme=None):
        """Their tasks that are on the server now, answered or not."""
        return [
            self._recognise(annotator, project["label_config"], held)
            for (whose, name, of_scheme), number in self._projects.items()
            if (whose, name) == (annotator, round_name) and scheme in (None, of_scheme)
            if (project := self.server.projects.get(number))
            for held in project["tasks"]
        ]

    def answer(self, task, edits=None, *, concerns=None, comment=None, seconds=30):
        """Change what the screen shows and submit it. A second call edits the first answer.

        `edits` is {turn: {field: value}}, or just {field: value} for a task of one turn. `flags`
        and a ledger's `positive` count as fields. `concerns` is the whole ledger, slot by slot.
        """
        screen = self._edited(task, edits, concerns, comment)
        screen.tick("opt_out")
        self.server.submit(task.held, task.annotator, screen.result(), seconds)

    def answer_by_turn(self, task, edits):
        """Answer with `edits`, which are by turn, or a function of the task at a turn.

        Beside fields, a turn may have the `concerns`, `comment` and `seconds` of `answer`.
        """
        by_turn, extras = {}, {}
        for turn in task.turns:
            given = edits(replace(task, turn=turn)) if callable(edits) else edits.get(turn)
            by_turn[turn] = dict(given or {})
            for key in by_turn[turn].keys() & {"concerns", "comment", "seconds"}:
                extras[key] = by_turn[turn].pop(key)
        self.answer(task, by_turn, **extras)

    def opt_out(self, task):
        screen = task.screen()
        screen.tick("opt_out", "opt_out")
        self.server.submit(task.held, task.annotator, screen.result(), 5)

    def side_with(self, task, annotator):
        """As a judge, choose the answer that reads like that annotator's."""
        shown = self.show(task.dialogue, author=annotator)
        self.judge(task, place_of(task.screen(), task.turns, shown))

    def write_own(self, task, edits=None, *, concerns=None):
        """As a judge, edit the copy that the screen offers."""
        self.judge(task, "other", edits, concerns=concerns)

    def discard(self, task, comment=None):
        self.judge(task, "discard", comment=comment)

    def judge(self, task, verdict, edits=None, *, concerns=None, comment=None):
        """`verdict` is an answer's position on the screen, `other` or `discard`."""
        screen = self._edited(task, edits, concerns, comment)
        screen.tick("verdict", verdict)
        self.server.submit(task.held, task.annotator, screen.result(), 30)

    # Whole rounds

    def correct(self, edits, round_name="correction", **options):
        """Give everyone in `edits` every dialogue, have each `answer_by_turn`, and pull."""
        if "sample" not in options:
            options.setdefault("overlap", len(edits))
        self.push("correction", list(edits), round_name=round_name, **options)
        for annotator, own in edits.items():
            for task in self.tasks(annotator, round_name):
                self.answer_by_turn(task, own)
        pulled = self.pull()
        assert pulled.invalid == 0, pulled
        return pulled

    def send_out(self, judges, round_name="adjudication", **options):
        """Give the open disputes to all of `judges`, and return the first one's tasks."""
        self.push("adjudication", judges, round_name=round_name, overlap=len(judges), **options)
        return self.tasks(judges[0], round_name)

    # What comes out

    def show(self, dialogue, **options):
        return self.run(annotate.show_dialogue, dialogue, **options)

    def export(self, **options):
        """Export the dataset, and give its folder."""
        self.run(exports.export_dataset, self.files / "dataset", **options)
        return self.files / "dataset"

    def dataset(self, **options):
        """A fresh export's rows by configuration. It is empty if there is nothing to export."""
        try:
            return read_dataset(self.export(**options))
        except annotate.InputError as error:
            if "Nothing can be exported" not in str(error):
                raise
            return {}

    def rows(self, configuration, **options):
        """The rows of a fresh export, such as those of `support` or `support_annotations`."""
        return self.dataset(**options).get(configuration, [])

    def accepted(self, dialogue):
        """A dialogue's accepted rows by turn, where `annotator` is a real name."""
        return accepted_rows(self.workspace, dialogue)

    def _at_every_turn(self, names, label):
        self.get_to_know(name for name in names if name not in self._turns)
        return {name: {turn: label(name, turn) for turn in self._turns[name]} for name in names}

    def _edited(self, task, edits, concerns, comment):
        screen, edits = task.screen(), edits or {}
        if all(isinstance(key, int) for key in edits):
            for turn in task.turns:
                screen.fill(edits.get(turn, {}), turn)
        else:
            screen.fill(edits, task.turn)
        if concerns is not None:
            screen.set_concerns(concerns)
        if comment is not None:
            screen.write("comment", comment)
        return screen

    def _recognise(self, annotator, config, held):
        """A task names no dialogue, so it is known by its words. Of twins, the shortest fits."""
        screen = Screen(config, held)
        messages = screen.messages()
        fitting = [
            name
            for name, said in self._utterances.items()
            if [utterance["text"] for utterance in said[: len(messages)]] == messages
        ]
        name = min(fitting, key=lambda name: len(self._utterances[name]), default=None)
        if screen.is_ledger:
            return Task(annotator, name, None, tuple(screen.ledger_turns()), config, held)
        turn = self._utterances[name][len(messages) - 1]["turn"] if name else None
        return Task(annotator, name, turn, (turn,), config, held)


def read_dataset(folder):
    """An exported dataset's rows by configuration, in order and each with its `split`."""
    rows = {}
    for file in sorted(folder.glob("*/*.parquet")):
        own = pyarrow.parquet.read_table(file).to_pylist()
        rows.setdefault(file.parent.name, []).extend(row | {"split": file.stem} for row in own)
    for own in rows.values():
        own.sort(key=lambda row: (row["dialogue_id"], row.get("turn", 0)))
    return rows


def accepted_rows(workspace, dialogue):
    """The same as `Study.accepted`, for any workspace."""
    scheme = annotate.show_dialogue(dialogue, workspace=workspace).scheme
    frame = annotate.labels_frame(workspace=workspace, scheme=scheme, accepted=True)
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return {row["turn"]: row for row in rows if row["dialogue_id"] == dialogue}
