"""Seeded studies with model-written answers. Each yields the moments that are to be recorded."""

import random
import shutil
from pathlib import Path

import openpyxl

import annotate
import exports
import qc
from tests.study import ANA, BEN, CAI, COST, JUDGE, TIME

EXAMPLES = Path(__file__).parents[2] / "examples"
TEAM = (ANA, BEN, CAI)
SALES = """
name = "sales"
unit = "message"
roles = ["seller", "buyer"]

[fields.move]
kind = "choice"
speaker = "seller"
options = ["offer", "question", "other"]

[fields.quote]
kind = "sentence"
speaker = "seller"

[fields.signals]
kind = "choices"
speaker = "buyer"
allow_none = true
options = ["doubt", "interest"]

[fields.mood]
kind = "scale"
speaker = "buyer"
options = [1, 2, 3]
items = ["warmth", "haste"]
"""
SALES_2 = SALES.replace(
    '"other"]', '"greeting", "other"]\nsplit = { other = ["greeting", "other"] }'
) + ('\n[fields.ready]\nkind = "choice"\nspeaker = "buyer"\noptions = ["yes", "no"]\n')
SLIPS = {
    "persuasion": [
        {"desire": 0},
        {"strategy": ["Personal Story"]},
        {"strategy": ["Logical Appeal", "Task Inquiry"]},
        {"positive": ["The class is near."]},
        {"concerns": [("Money is tight.", 1, 2), (TIME, 1)]},
    ],
    "support": [
        {"belief": "The seeker is tired."},
        {"emotion": {"fear": 1}},
        {"intent": "To listen."},
    ],
    "sales": [
        {"move": "question", "signals": ["interest"]},
        {"quote": "Other words.", "mood": {"haste": 3}},
    ],
}
BLIND = {
    "persuasion": {"strategy": ["Logical Appeal"], "desire": 0, "concerns": [(COST, 1)]},
    "support": {"belief": "They are low.", "emotion": {"sadness": 1}, "intent": "To help."},
}


def annotator(name, scheme, usual=None, rate=0.25):
    """Someone who now and then departs from the draft, whatever order their tasks come in."""

    def edits(task):
        chance = random.Random(f"{name} {task.dialogue} {task.turn}")
        slip = chance.choice(SLIPS[scheme]) if chance.random() < rate else {}
        return (usual or {}) | slip | {"seconds": chance.randint(20, 90)}

    return edits


def in_order(tasks):
    return sorted(tasks, key=lambda task: (task.dialogue, task.turns))


def judge_some(study, own):
    """In turn: side with Ana, write `own`, side with Ben, discard, and leave unanswered."""
    for task in in_order(study.send_out([JUDGE])):
        match int(task.dialogue[-1]) % 5:
            case 0:
                study.side_with(task, ANA)
            case 1:
                study.write_own(task, {task.turns[-1]: own})
            case 2:
                study.side_with(task, BEN)
            case 3:
                study.discard(task, comment="It is cut off.")
    study.pull()


def corrected_by_pairs(study, scheme, names, own):
    """Two people label all but the last four dialogues, which one labels alone."""
    study.correct({name: annotator(name, scheme) for name in (ANA, BEN)}, ids=names[:-4])
    study.correct({CAI: annotator(CAI, scheme)}, "alone", ids=names[-4:])
    yield "accept-with-ties"
    judge_some(study, own)
    yield "verdicts-pulled"
    yield "accept-verdicts"


def second_thoughts(study, names, edit):
    """After an accept, Cai edits one answer and opts out of another, and Ana is excluded."""
    tasks = in_order(study.tasks(CAI, "alone"))
    first = next(task for task in tasks if task.dialogue == names[-4])
    study.answer(first, {first.turns[-1]: edit})
    study.opt_out(next(task for task in tasks if task.dialogue == names[-3]))
    study.pull()
    yield "edit-and-opt-out-pulled"
    yield "accept-after-edit-and-opt-out"
    yield f"accept-without-ana --exclude {ANA}"


def review(study, scheme, dialogue, field, value, **options):
    """Change a dialogue's first row in a review sheet, and import that."""
    file = study.files / f"review-{field}.xlsx"
    study.run(exports.export_review, file)
    book = openpyxl.load_workbook(file)
    header, *rows = book[scheme].rows
    columns = [cell.value for cell in header]
    row = next(row for row in rows if row[columns.index("dialogue_id")].value == dialogue)
    row[columns.index(field)].value = value
    book.save(file)
    study.run(annotate.import_files, [file], **options)


def persuasion(study):
    names = study.add_dialogues("persuasion", [3, 4, 2] * 4)
    yield from corrected_by_pairs(study, "persuasion", names, {"desire": 0})
    reworded = {"beliefs.reword": f"{COST} => It is dear."}
    study.run(annotate.set_label, names[-2], 1, reworded, why="Shorter.")
    study.run(annotate.set_label, names[-2], 2, {"desire": 1}, why="Misread.")
    review(study, "persuasion", names[-1], "strategy", "Giving Examples")
    review(study, "persuasion", names[-1], "desire", 1, author="rita")
    yield "set-and-reviewed"
    yield from second_thoughts(study, names, {"strategy": ["Giving Examples"]})


def support(study):
    names = study.add_dialogues("support", [3, 4, 2] * 4)
    yield from corrected_by_pairs(study, "support", names, {"intent": "To wait."})
    study.run(annotate.set_label, names[-2], 2, {"emotion.joy": 3}, why="Misread.")
    review(study, "support", names[-1], "intent", "To reassure.", author="rita")
    yield "set-and-reviewed"
    yield from second_thoughts(study, names, {"intent": "To ask."})


def three_people(study):
    """Both built-in schemes, with a blind sample, flags, a stricter rule and work still out."""
    for scheme in ("persuasion", "support"):
        study.add_dialogues(scheme, [3, 2] * 5)
        blind = {name: annotator(name, scheme, BLIND[scheme]) for name in (ANA, BEN)}
        study.correct(blind, f"sample-{scheme}", scheme=scheme, sample=4, overlap=2)
        study.push("correction", TEAM, scheme=scheme, overlap=3)
        for name in TEAM:
            edits = annotator(name, scheme)
            tasks = in_order(study.tasks(name, scheme=scheme))
            for task in tasks[:-2] if name == CAI else tasks:
                study.answer_by_turn(task, edits)
        flagged = in_order(study.tasks(BEN, scheme=scheme))[0]
        study.answer(flagged, {flagged.turns[0]: {"flags": ["ambiguous"]}}, comment="Sarcasm?")
    study.pull()
    yield "accept-majority --rule majority"
    study.send_out([JUDGE])
    yield "disputes-still-out"
    yield "accept-unanimous --rule unanimous"
    yield "accept-discarding --discard-disputed"


def sales_draft(dialogue, turn):
    chance = random.Random(f"{dialogue} {turn}")
    if turn % 2:
        return {"move": chance.choice(["offer", "other"]), "quote": f"Words {turn}."}
    return {"signals": chance.choice([[], ["doubt"]]), "mood": {"warmth": 2, "haste": 1}}


def declare(study, text):
    (study.files / "sales").mkdir(exist_ok=True)
    (study.files / "sales" / "scheme.toml").write_text(text, encoding="utf-8")
    study.run(annotate.add_scheme, study.files / "sales")


def add_sales(study, count):
    declare(study, SALES)
    return study.add_dialogues("sales", [2] * count, roles=["seller", "buyer"], draft=sales_draft)


def sales(study):
    names = add_sales(study, 12)
    yield from corrected_by_pairs(study, "sales", names, {"move": "offer", "signals": ["doubt"]})
    study.run(annotate.set_label, names[-2], 2, {"mood.warmth": 3}, why="Misread.")
    yield "set"
    yield from second_thoughts(study, names, {"move": "question"})


def changed_scheme(study):
    """An option is split and a field is added. Whoever is asked again also changes the quote."""
    add_sales(study, 6)
    study.correct({ANA: annotator(ANA, "sales")})
    yield "accept-first-version"
    declare(study, SALES_2)
    yield "scheme-changed"
    again = {"move": "greeting", "ready": "yes", "quote": "New words."}
    study.correct({BEN: lambda task: again}, "outdated", outdated=True)
    yield "outdated-pulled"
    yield "accept-second-version"


def tables(study):
    """A finished corpus, people's own tables, a verdict, a correction, and a round trip."""
    names = add_sales(study, 8)

    def labels(person, dialogues):
        def label(name, turn):
            chance = random.Random(f"{person} {name} {turn}")
            slip = {"move": "question"} if turn % 2 else {"signals": ["interest"]}
            return sales_draft(name, turn) | (slip if chance.random() < 0.2 else {})

        return {name: {turn: label(name, turn) for turn in range(1, 5)} for name in dialogues}

    study.import_labels(labels("corpus", names[5:]), origin="people")
    for person in TEAM:
        study.import_labels(
            labels(person, names[:2] if person == CAI else names[:6]), author=person
        )
    yield "tables-imported"
    yield "accept-tables"
    judge_some(study, {"move": "offer", "signals": ["doubt"]})
    study.import_labels({names[0]: {1: {"quote": "Second thoughts."}}}, author=ANA)
    yield f"accept-without-cai --exclude {CAI}"
    dataset = study.export()
    shutil.rmtree(study.workspace)
    study.run(annotate.import_files, dataset)
    yield "dataset-imported-anew"
    yield "accept-after-round-trip"


def simulated(study):
    files = [EXAMPLES / "persuasion.csv", EXAMPLES / "support.csv"]
    study.run(annotate.pretag_dialogues, files)
    study.run(qc.simulate)
    yield "accept-simulated"


STUDIES = {
    play.__name__: play
    for play in (persuasion, support, three_people, sales, changed_scheme, tables, simulated)
}
