"""Seeded random studies. Set TOMKIT_STUDIES for more seeds.

Each is played twice, step by step. One lead runs `qc accept` at random moments. The other runs it
at the end, and otherwise only where a judge's screen needs a list of disputes, which a study with
an even seed never does.
"""

import os
import random
import re

import pytest

import annotate
import qc
from tests.qc.consensus.reference import DISPUTED, OUTDATED, Reference
from tests.study import ANA, BEN, CAI, COST, JUDGE, TIME, Study

STUDIES = int(os.environ.get("TOMKIT_STUDIES", "4"))
STEPS = 30
TEAM, JUDGES = (ANA, BEN, CAI), (JUDGE, "second.judge@example.org")
DECLARATION = """
name = "deal"
unit = "message"
roles = ["seller", "buyer"]

[fields.tone]
kind = "choice"
options = ["warm", "cold"]

[fields.reply]
kind = "choice"
options = ["yes", "no"]
after = ["tone"]

[fields.act]
kind = "choice"
"""
RENAMED = 'options = ["ask", "offer", "other"]\nrenamed = { give = "offer" }\n'
SPLIT = 'options = ["ask", "offer", "greet", "other"]\nsplit = { other = ["greet", "other"] }\n'
ADDED = '[fields.ready]\nkind = "choice"\noptions = ["soon", "late"]\n'
VERSIONS = ['options = ["ask", "give", "other"]\n', RENAMED, RENAMED + ADDED, SPLIT + ADDED]
GROUPS = [("tone", "reply"), ("act",), ("ready",)]


class Play:
    """The steps that do not depend on the scheme. Each is taken in both studies."""

    scheme = ""

    def __init__(self, folder, seed):
        self.chance, self.uses_screens = random.Random(seed), seed % 2
        self.eager, self.patient = self.studies = Study(folder / "a"), Study(folder / "b")
        self.reference, self.version = Reference(GROUPS), 0
        self.known, self.rounds, self.log = set(), [], []

    def run(self, command, *arguments, **options):
        self.log.append((command.__name__, arguments, options))
        for study in self.studies:
            study.run(command, *arguments, **options)

    def import_labels(self, labels, **options):
        self.log.append(("import", labels, options))
        for study in self.studies:
            study.import_labels(labels, **options)

    def one_of(self, people):
        return self.chance.choice([one for one in people if one not in self.reference.removed])

    def accept(self, study):
        reference, known = self.reference, self.known - self.reference.removed
        self.log.append(("accept", study.workspace.name, reference.rule, set(reference.excluded)))
        excluded = reference.excluded & known
        trusted = sorted(known - excluded) if self.scheme == "deal" else []
        study.accept(rule=reference.rule, exclude=sorted(excluded), trust=trusted)

    def tasks(self, person, round_name):
        """Each task as the pair of its copies in the two studies."""
        own = [
            sorted(study.tasks(person, round_name), key=lambda task: (task.dialogue, task.turns))
            for study in self.studies
        ]
        assert [(t.dialogue, t.turns) for t in own[0]] == [(t.dialogue, t.turns) for t in own[1]]
        return list(zip(*own, strict=True))

    def push(self, kind, person, **options):
        round_name, sent = f"round-{len(self.log)}", []
        self.log.append(("push", kind, person, round_name, options))
        for study in self.studies:
            try:
                sent.append(study.push(kind, [person], round_name=round_name, **options).created)
            except annotate.InputError as error:
                if "nothing to send" not in str(error):
                    raise
                sent.append(0)
        assert sent[0] == sent[1]
        if sent[0]:
            self.known.add(person)
        return round_name, self.tasks(person, round_name)

    def answered_task(self):
        found = [
            (person, version, copies)
            for person, name, version in self.rounds
            if person not in self.reference.removed
            for copies in self.tasks(person, name)
            if copies[0].answered
        ]
        return self.chance.choice(found) if found else None

    # The steps

    def label_on_screen(self):
        person, name = self.one_of(TEAM), self.chance.choice(self.names)
        round_name, tasks = self.push("correction", person, ids=[name], again=True)
        if tasks:
            self.rounds.append((person, round_name, self.version))
        if len(tasks) > 1 and self.chance.random() < 0.1:
            tasks.pop()
            self.reference.unfinished.add((person, name))
        for copies in tasks:
            self.submit(person, self.version, copies)
        self.run(annotate.pull)

    def edit(self):
        if found := self.answered_task():
            self.submit(*found)
            self.run(annotate.pull)

    def opt_out(self):
        if found := self.answered_task():
            person, _, copies = found
            self.log.append(("opt out", person, copies[0]))
            for study, task in zip(self.studies, copies, strict=True):
                study.opt_out(task)
            self.run(annotate.pull)
            self.reference.opt_out(person, (copies[0].dialogue, copies[0].turn))
            self.reference.unfinished.discard((person, copies[0].dialogue))

    def change_policy(self):
        self.reference.rule = self.chance.choice(["single"] * 4 + ["majority", "unanimous"])
        self.reference.excluded = {one for one in sorted(self.known) if self.chance.random() < 0.2}
        self.accept(self.eager)

    def judge_on_screen(self):
        if self.uses_screens:
            for study in self.studies:
                self.accept(study)
            judge = self.one_of(JUDGES)
            if self.reference.hears(judge):
                for copies in self.push("adjudication", judge)[1]:
                    self.give_verdict(judge, copies)
                self.run(annotate.pull)

    def remove(self):
        people = sorted(self.known & {BEN, CAI, JUDGES[1]} - self.reference.removed)
        if people and self.chance.random() < 0.6:
            person = self.chance.choice(people)
            self.run(annotate.remove, annotator=person, why="Left.", yes=True)
            self.reference.removed.add(person)
        elif len(self.names) > 2:
            self.run(annotate.remove, [self.names.pop()], why="Asked.", yes=True)

    def play(self):
        steps = {self.label_on_screen: 8, self.edit: 5, self.opt_out: 2, self.change_policy: 2}
        steps |= {self.judge_on_screen: 2, self.remove: 0.7, self.set: 1.5} | self.own_steps()
        for step in self.chance.choices(list(steps), list(steps.values()), k=STEPS):
            step()
            if self.chance.random() < 0.3:
                self.check_nothing_taken_back()
            if self.chance.random() < 0.4:
                self.accept(self.eager)
        for study in self.studies:
            self.accept(study)
        datasets = [study.dataset() for study in self.studies]
        assert datasets[0] == datasets[1]
        assert self.eager.run(qc.disputes) == self.patient.run(qc.disputes)
        assert self.eager.accept().decision is None
        return datasets[0].get(self.scheme, [])


class Choices(Play):
    """A scheme of choices, whose every outcome the reference knows."""

    scheme = "deal"

    def __init__(self, folder, seed):
        super().__init__(folder, seed)
        self.declaration = folder / "deal"
        self.declaration.mkdir()
        self.declare()
        draft = {"tone": "warm", "reply": "yes", "act": "ask"}
        for study in self.studies:
            self.names = study.add_dialogues(
                "deal", [1] * 3, roles=["seller", "buyer"], draft=lambda name, turn: draft
            )

    def own_steps(self):
        return {
            self.label_in_table: 6,
            self.judge_in_table: 2,
            self.import_corpus: 1,
            self.change_scheme: 1.5,
        }

    def turns(self):
        return [(name, number) for name in self.names for number in (1, 2)]

    def declare(self):
        (self.declaration / "scheme.toml").write_text(DECLARATION + VERSIONS[self.version])
        self.run(annotate.add_scheme, self.declaration)

    def values(self, version, share=1.0):
        """Draw values in a version's words, for that share of the groups of fields."""
        options = {
            "tone": ["warm", "warm", "cold"],
            "reply": ["yes", "yes", "yes", "no"],
            "act": ["ask", "ask", "offer" if version else "give", "other"],
            "ready": ["soon", "late"],
        }
        groups = [one for one in GROUPS[: 3 if version > 1 else 2] if self.chance.random() < share]
        fields = [name for group in groups or GROUPS[1:2] for name in group]
        return {name: self.chance.choice(options[name]) for name in fields}

    def submit(self, person, version, copies):
        values = self.values(version)
        self.log.append(("answer", person, copies[0], values))
        for study, task in zip(self.studies, copies, strict=True):
            study.answer(task, values)
        if version < 1 <= self.version and values["act"] == "give":
            values = values | {"act": "offer"}
        if version < 3 <= self.version and values["act"] == "other":
            values = values | {"act": OUTDATED}
        self.reference.said[copies[0].dialogue, copies[0].turn].append((person, dict(values)))

    def give_verdict(self, judge, copies):
        turn, values = (copies[0].dialogue, copies[0].turn), self.values(self.version)
        self.log.append(("verdict", judge, turn, values))
        for study, task in zip(self.studies, copies, strict=True):
            study.write_own(task, values)
        self.reference.judge(judge, turn, values)

    def label_in_table(self):
        person, name = self.one_of(TEAM), self.chance.choice(self.names)
        labels = {number: self.values(self.version, share=0.8) for number in (1, 2)}
        # A file with the bytes of an earlier one would be taken for that file, imported again.
        remark = {"comment": f"Step {len(self.log)}."}
        self.import_labels({name: {n: own | remark for n, own in labels.items()}}, author=person)
        self.known.add(person)
        for number, values in labels.items():
            self.reference.said[name, number].append((person, dict(values)))

    def judge_in_table(self):
        # A verdict is on the answers that count, so both leads must have the same people excluded.
        turns = [turn for turn in self.turns() if self.reference.answers(turn)]
        if turns and not self.reference.excluded and not self.patient_excludes():
            judge, (name, number) = self.one_of(JUDGES), self.chance.choice(turns)
            values = self.values(self.version, share=0.6)
            self.import_labels({name: {number: values}}, author=judge, judge=True)
            self.known.add(judge)
            self.reference.judge(judge, (name, number), values)

    def patient_excludes(self):
        return self.patient.run(annotate.workspace_status).excluded

    def import_corpus(self):
        name = self.chance.choice(self.names)
        if not self.reference.corpus[name, 1]:
            labels = {number: self.values(self.version) for number in (1, 2)}
            self.import_labels({name: labels}, origin="people")
            for number, values in labels.items():
                self.reference.corpus[name, number] = dict(values)

    def set(self):
        turn = self.chance.choice(self.turns())
        field, value = self.chance.choice(list(self.values(self.version).items()))
        self.run(annotate.set_label, *turn, {field: value}, why="Misread.")
        self.reference.edits[turn][field] = value

    def change_scheme(self):
        if self.version < 3:
            self.version += 1
            self.declare()
            if self.version == 1:
                self.reference.replace_option("act", "give", "offer")
            if self.version == 3:
                self.reference.replace_option("act", "other", OUTDATED)

    def check_nothing_taken_back(self):
        dataset, reference = self.eager.dataset(), self.reference
        for row in dataset.get("deal", []):
            turn = row["dialogue_id"], row["turn"]
            for field in (name for group in GROUPS for name in group if row.get(name)):
                assert row[field] in reference.upheld(turn, field), (turn, field)
        for row in dataset.get("deal_annotations", []):
            if row["mode"] != "adjudication" and row["act"]:
                said = reference.said[row["dialogue_id"], row["turn"]]
                assert row["act"] in [own.get("act") for who, own in said if reference.hears(who)]

    def check_against_the_reference(self, rows):
        by_turn = {(row["dialogue_id"], row["turn"]): row for row in rows}
        assert by_turn.keys() <= set(self.turns())
        for turn in self.turns():
            expected, row = self.reference.outcome(turn), by_turn.get(turn)
            for field in (name for group in GROUPS for name in group):
                if self.reference.was_split(turn, field):
                    continue
                value = expected.get(field)
                assert (row or {}).get(field) == (None if value == DISPUTED else value), (
                    turn,
                    field,
                )
                if row:
                    assert (field in row["disputed"]) == (value == DISPUTED), (turn, field)
                if row and row.get(field):
                    given = [
                        own[field] for own in self.reference.answers(turn).values() if field in own
                    ]
                    votes = (row["votes"] or {}).get(field) or {"gave": 0, "answered": 0}
                    assert votes == {"gave": given.count(value), "answered": len(given)}


class Ledgers(Play):
    """The persuasion scheme, whose concerns are carried from turn to turn."""

    scheme = "persuasion"
    LEDGERS = (
        [(COST, 1, 3), (TIME, 1, 3)],
        [(COST, 1, 3), (TIME, 1, 3)],
        [(COST, 1, 2)],
        [(TIME, 1, 3), ("It is far.", 2, 3)],
    )

    def __init__(self, folder, seed):
        super().__init__(folder, seed)
        for study in self.studies:
            self.names = study.add_dialogues("persuasion", [3] * 3)

    def own_steps(self):
        return {}

    def draw(self):
        edits = {
            turn: {
                "strategy": [self.chance.choice(["Logical Appeal"] * 4 + ["Personal Story"])],
                "desire": self.chance.choice([0, 0, 0, 0, -1]),
                "positive": [],
            }
            for turn in (1, 2, 3)
        }
        return edits, self.chance.choice(self.LEDGERS)

    def submit(self, person, version, copies):
        edits, concerns = self.draw()
        self.log.append(("answer", person, copies[0], edits, concerns))
        for study, task in zip(self.studies, copies, strict=True):
            study.answer(task, edits, concerns=concerns)
        self.reference.said[copies[0].dialogue, None].append((person, self.flat(edits, concerns)))

    def give_verdict(self, judge, copies):
        edits, concerns = self.draw()
        self.log.append(("verdict", judge, copies[0], edits, concerns))
        for study, task in zip(self.studies, copies, strict=True):
            study.write_own(task, edits, concerns=concerns)
        self.reference.judge(judge, (copies[0].dialogue, None), self.flat(edits, concerns))

    @staticmethod
    def flat(edits, concerns):
        """The reference holds a whole dialogue as one turn, with a field for each value."""
        found = {}
        for turn, values in edits.items():
            held = frozenset(
                text for text, raised, resolved in concerns if raised <= turn < resolved
            )
            found |= {(turn, "desire"): values["desire"], (turn, "concerns"): held}
            found[turn, "strategy"] = values["strategy"][0]
        return found

    def set(self):
        name, turn = self.chance.choice(self.names), self.chance.randint(1, 3)
        self.run(annotate.set_label, name, turn, {"strategy": "Task Inquiry"}, why="Misread.")
        self.reference.edits[name, None][turn, "strategy"] = "Task Inquiry"

    def check_nothing_taken_back(self):
        for row in self.eager.rows("persuasion"):
            held = frozenset(belief["text"] for belief in row["beliefs"] or [])
            published = {
                "desire": row["desire"],
                "strategy": row["strategy"] and row["strategy"][0],
                "concerns": None if row["beliefs"] is None else held,
            }
            for field, value in published.items():
                upheld = self.reference.upheld((row["dialogue_id"], None), (row["turn"], field))
                assert value is None or value in upheld, (row["dialogue_id"], row["turn"], field)


def check_the_card_against_the_report(study, scheme):
    card = (study.export() / "README.md").read_text(encoding="utf-8")
    printed = dict(re.findall(rf"^\| {scheme} (\w+) \| (-?\d\.\d\d) \|", card, re.MULTILINE))
    try:
        fields = study.run(qc.report).fields
    except annotate.InputError:
        fields = {}
    headlines = {name: getattr(one, one.headline).value for name, one in fields.items()}
    reported = {name: value for name, value in headlines.items() if value is not None}
    assert {name: float(text) for name, text in printed.items()} == pytest.approx(
        reported, abs=0.00501
    )


@pytest.fixture
def start(tmp_path):
    """Start a play. Its steps are printed at the end, which pytest shows after a failure."""
    plays = []

    def start(kind, seed):
        plays.append(kind(tmp_path, seed))
        return plays[0]

    yield start
    print(*plays[0].log, sep="\n")


@pytest.mark.parametrize("seed", range(STUDIES))
def test_the_rows_follow_from_the_evidence_alone(start, seed):
    play = start(Choices, seed)
    rows = play.play()
    play.check_against_the_reference(rows)
    if rows:
        check_the_card_against_the_report(play.eager, "deal")


@pytest.mark.parametrize("seed", range(STUDIES // 2))
def test_a_ledger_does_not_depend_on_when_it_was_accepted(start, seed):
    play = start(Ledgers, seed)
    rows = play.play()
    play.check_nothing_taken_back()
    if rows:
        check_the_card_against_the_report(play.eager, "persuasion")
