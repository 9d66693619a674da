"""Precision and recall of "concern resolved": `python -m benchmarks.tagger_concerns`.

Rules are developed on data/concerns_dev.jsonl. `--heldout` scores data/concerns_heldout.jsonl,
which was set aside before any rule was written: score it, but do not read it. Both files are
model-written and model-labelled.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from annotate.pretag.builtin import BuiltinTagger
from annotate.pretag.builtin.concerns import belief_change
from annotate.pretag.builtin.english import plain, topic
from annotate.pretag.builtin.stance import read_reply
from benchmarks.tagger_scores import interval, row
from schemas.beliefs import Belief, BeliefState
from schemas.dialogue import Dialogue, Utterance
from schemas.persuasion import PERSUASION

Record = dict[str, Any]
Events = set[tuple[int, str]]
"""Turn numbers, each with the id of a concern resolved there."""
Decide = Callable[[Record, int, BeliefState], list[str | None]]


def labelled(record: Record) -> Events:
    return {(n, name) for n, turn in enumerate(record["turns"], 1) for name in turn["resolved"]}


def open_concerns(record: Record) -> Iterator[tuple[int, BeliefState]]:
    """The labelled concerns that are open as each turn starts."""
    held: list[Belief] = []
    for number, turn in enumerate(record["turns"], 1):
        yield number, BeliefState(tuple(held))
        held = [concern for concern in held if concern.id not in turn["resolved"]]
        held += [Belief(c["text"], "negative", number, c["id"]) for c in turn["raised"]]


def by_rule(record: Record, number: int, state: BeliefState) -> list[str | None]:
    turn = record["turns"][number - 1]
    reply = read_reply(turn["persuadee"], number)
    return list(belief_change(state, number, plain(turn["persuader"]), reply).resolved)


def at_once(record: Record, number: int, state: BeliefState) -> list[str | None]:
    return [concern.id for concern in state.concerns]


def at_the_end(record: Record, number: int, state: BeliefState) -> list[str | None]:
    return at_once(record, number, state) if number == len(record["turns"]) else []


def given_concerns(record: Record, decide: Decide) -> Events:
    states = open_concerns(record)
    return {(n, str(name)) for n, state in states for name in decide(record, n, state)}


def drafted(record: Record) -> tuple[Events, Events]:
    """The concerns that the tagger raises and resolves, under the labelled concerns' ids.

    A drafted concern takes the id of the concern of the same turn whose quote shares most content
    words with it, and each id is taken once. Without a match it keeps its own, and so is wrong.
    """
    said = [Utterance(speaker=r, text=t[r]) for t in record["turns"] for r in PERSUASION.roles]
    dialogue = Dialogue(id="c/1", scheme="persuasion", opener="persuader", utterances=tuple(said))
    names: dict[str, str] = {}
    raised: Events = set()
    resolved: Events = set()
    for draft, turn in zip(BuiltinTagger().tag([dialogue])[0], record["turns"], strict=True):
        quotes = {concern["id"]: topic(plain(concern["quote"])) for concern in turn["raised"]}
        for concern in draft.values["beliefs"]["raised"]:
            shared = {name: len(topic(plain(concern["text"])) & q) for name, q in quotes.items()}
            best = max(filter(shared.get, shared), key=shared.__getitem__, default=concern["id"])
            quotes.pop(best, None)
            names[concern["id"]] = best
            raised.add((draft.turn, best))
        resolved |= {(draft.turn, names[name]) for name in draft.values["beliefs"]["resolved"]}
    return raised, resolved


def score(title: str, found: list[Events], wanted: list[Events]) -> None:
    counts = np.array([[len(f & w), len(f), len(w)] for f, w in zip(found, wanted, strict=True)])
    row(
        title,
        interval(counts, lambda total: total[0] / max(total[1], 1)),
        interval(counts, lambda total: total[0] / max(total[2], 1)),
        interval(counts, lambda total: 2 * total[0] / max(total[1] + total[2], 1)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--heldout", action="store_true", help="score the held-out dialogues")
    name = "concerns_heldout.jsonl" if parser.parse_args().heldout else "concerns_dev.jsonl"
    lines = (Path(__file__).parent / "data" / name).read_text(encoding="utf-8").splitlines()
    records = [json.loads(line) for line in lines]
    resolved = [labelled(record) for record in records]
    raised = [
        {(n, concern["id"]) for n, turn in enumerate(r["turns"], 1) for concern in turn["raised"]}
        for r in records
    ]
    total, closed = sum(map(len, raised)), sum(map(len, resolved))
    print(f"{len(records)} dialogues, {total} concerns, {closed} resolved")
    row("Predictor", "Precision", "Recall", "F1")
    for title, decide in {
        "Given the concerns: resolve each open one at every turn": at_once,
        "Given the concerns: resolve each open one at the last turn": at_the_end,
        "Given the concerns: rules": by_rule,
    }.items():
        score(title, [given_concerns(record, decide) for record in records], resolved)
    drafts = [drafted(record) for record in records]
    last = [len(record["turns"]) for record in records]
    at_next = [
        {(n + 1, name) for n, name in opened if n < end}
        for (opened, _), end in zip(drafts, last, strict=True)
    ]
    score("End to end: resolve each drafted concern at the next turn", at_next, resolved)
    score("End to end: rules", [closed for _, closed in drafts], resolved)
    score("Concern raised: rules", [opened for opened, _ in drafts], raised)


if __name__ == "__main__":
    main()
