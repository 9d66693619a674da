"""For any answers, rule and verdicts, what is published is what a named person submitted."""

import random
import re

import pytest

import qc
from tests.study import ANA, BEN, CAI, COST, JUDGE, TIME, Concern

TURNS = (1, 2, 3, 4)
TEAM = (ANA, BEN, CAI)
# Free rewordings of the drafted concerns, and different concerns that share their nouns.
TEXTS = (
    *(COST, "the class costs TOO much", "Money is tight.", "The class is too far away."),
    *(TIME, "Every evening is taken.", "The time of the class is wrong."),
)


def wording(text):
    return re.sub(r"\W", "", text.lower())


def changed(chance, ledger):
    """With one concern reworded, moved, deleted or added, or other positive beliefs at a turn.

    A ledger is its slots, of which a deleted one is None, and the positive beliefs by turn.
    """
    slots, positive = list(ledger[0]), dict(ledger[1])
    raised = chance.choice(TURNS)
    span = raised, chance.choice([None, *TURNS[raised:]])
    at = chance.randrange(len(slots))
    old = slots[at] or Concern(TEXTS[0], 1)
    match chance.choice(("reword", "reword", "move", "delete", "add", "positive")):
        case "reword":
            slots[at] = old._replace(text=chance.choice(TEXTS))
        case "move":
            slots[at] = Concern(old.text, *span)
        case "delete":
            slots[at] = None
        case "add":
            slots.append(Concern(chance.choice(TEXTS), *span))
        case "positive":
            positive[raised] = [chance.choice(("The class is fun.", "The class is near."))]
    return slots, positive


def opinion(chance, ledger, slips):
    """The values by turn, and the concerns."""
    while chance.random() < slips:
        ledger = changed(chance, ledger)
    slots, positive = ledger
    turns = {
        turn: {
            "strategy": ["Task Inquiry" if chance.random() < slips / 3 else "Logical Appeal"],
            "positive": positive.get(turn, []),
            "desire": int(chance.random() < slips / 3),
        }
        for turn in TURNS
    }
    return turns, slots


def as_rows(turns, slots):
    """What a dataset would say of it: by turn, the beliefs in force and the rest."""
    held = [concern for concern in slots if concern]
    return {
        turn: turns[turn]
        | {
            "concerns": sorted(
                (c.text, c.raised) for c in held if c.raised <= turn < (c.resolved or 99)
            ),
            "resolved": sorted(c.text for c in held if c.resolved == turn),
        }
        for turn in TURNS
    }


def from_dataset(rows):
    return {
        turn: {
            "concerns": sorted(
                (b["text"], b["since_turn"]) for b in row["beliefs"] if b["polarity"] == "negative"
            ),
            "resolved": sorted(row["resolved"]),
            "positive": [b["text"] for b in row["beliefs"] if b["polarity"] == "positive"],
            "strategy": row["strategy"],
            "desire": row["desire"],
        }
        for turn, row in rows.items()
    }


def concerns_of(rows, words=str):
    return [
        (
            sorted((words(text), n) for text, n in row["concerns"]),
            sorted(map(words, row["resolved"])),
        )
        for row in rows.values()
    ]


@pytest.mark.parametrize("any_wording", [False, True])
@pytest.mark.parametrize("rule", ["single", "majority", "unanimous"])
def test_beliefs_are_one_persons_and_a_verdict_is_unchanged(study, folder, rule, any_wording):
    chance = random.Random(f"{rule} {any_wording}")
    names = study.add_dialogues("persuasion", [len(TURNS)] * 30)
    study.push("correction", TEAM, overlap=3, blind=0.3)
    draft = [Concern(COST, 1, 3), Concern(TIME, 1, 3)], {}
    truth = {name: changed(chance, draft) for name in names}
    slips = {name: chance.choice((0.05, 0.3, 0.5)) for name in names}
    said = {name: {} for name in names}
    for person in TEAM:
        for task in study.tasks(person):
            turns, slots = opinion(chance, truth[task.dialogue], slips[task.dialogue])
            said[task.dialogue][person] = as_rows(turns, slots)
            study.answer(task, turns, concerns=slots)
    assert study.pull().invalid == 0

    study.accept(rule=rule, any_wording=any_wording)
    verdicts = {}
    for task in study.send_out([JUDGE]):
        name, person = task.dialogue, chance.choice((*TEAM, JUDGE, JUDGE, None))
        if person == JUDGE:
            turns, slots = opinion(chance, truth[name], 0.6)
            said[name][JUDGE] = as_rows(turns, slots)
            study.write_own(task, turns, concerns=slots)
        elif person:
            study.side_with(task, person)
        else:
            study.discard(task)
        verdicts[name] = person
    study.pull()
    assert qc.accept(workspace=folder).disputes == 0
    assert qc.accept(workspace=folder).decision is None
    assert 3 < len(verdicts) < len(names) - 3

    for name in names:
        rows = study.accepted(name)
        found, answers = from_dataset(rows), said[name].values()
        if name in verdicts:
            assert found == said[name].get(verdicts[name], {})
            credited = {row["annotator"] for row in rows.values()}
            # A judge cannot tell apart two people who said the very same.
            alike = {person for person, own in said[name].items() if own == found}
            assert len(credited) <= 1
            assert credited <= ({JUDGE} if verdicts[name] == JUDGE else alike)
            continue
        assert any(concerns_of(found) == concerns_of(own) for own in answers)
        words = (lambda text: "") if any_wording else wording
        backers = sum(concerns_of(found, words) == concerns_of(own, words) for own in answers)
        assert backers >= (3 if rule == "unanimous" else 2)
        for turn, row in rows.items():
            for part in ("positive", "strategy", "desire"):
                assert any(found[turn][part] == own[turn][part] for own in answers)
            if row["source"] != "people:consensus":
                assert found[turn] == said[name][row["annotator"]][turn]
