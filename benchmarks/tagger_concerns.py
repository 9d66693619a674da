"""Precision and recall of "concern resolved": `python -m benchmarks.tagger_concerns`.

Rules are developed, and models fitted, on data/concerns_dev.jsonl, which this cross-validates.
`--heldout` scores data/concerns_heldout.jsonl instead: score it, but do not read it. Both files
are model-written and model-labelled. `--entailment` also tries an entailment model, which needs
the `infer` extra.
"""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from annotate.pretag.builtin import BuiltinTagger, concerns, resolution
from annotate.pretag.builtin.english import plain, topic
from annotate.pretag.builtin.rulebook import Reading
from annotate.pretag.builtin.stance import read_reply
from benchmarks.tagger_scores import row, shown
from guidelines.builtin import BELIEFS, PERSUASION
from schemas.beliefs import Belief, BeliefState
from schemas.dialogue import Dialogue, Example, Utterance
from schemas.estimates import SHARE, jackknife, ratio
from schemas.identity import fold_of

ENTAILMENT = "cross-encoder/nli-deberta-v3-small"
Record = dict[str, Any]
Events = set[tuple[int, str | None]]
"""Turn numbers, each with the id of a concern."""


@dataclass(frozen=True)
class Question:
    """A labelled concern that is open as a turn starts."""

    example: Example
    turn: int
    concern: Belief
    before: BeliefState

    @property
    def words(self) -> tuple[str, Any]:
        turn = self.example.dialogue.turn(self.turn)
        return plain(turn.opening.text), read_reply(turn.reply.text, self.turn)

    @property
    def reading(self) -> Reading:
        return resolution.read_concern(self.concern, self.turn, *self.words)

    @property
    def resolved(self) -> bool:
        return self.concern.id in self.example.track[self.turn]["beliefs"]["resolved"]


def load(name: str) -> list[Record]:
    text = (Path(__file__).parent / "data" / f"concerns_{name}.jsonl").read_text(encoding="utf-8")
    return [json.loads(line) for line in text.splitlines()]


def example_of(record: Record) -> Example:
    said = [Utterance(speaker=r, text=t[r]) for t in record["turns"] for r in PERSUASION.roles]
    dialogue = Dialogue(
        id=f"c/{record['id']}", scheme="persuasion", opener="persuader", utterances=tuple(said)
    )
    track = {}
    for number, turn in enumerate(record["turns"], 1):
        raised = [{"id": concern["id"], "text": concern["text"]} for concern in turn["raised"]]
        track[number] = {"beliefs": {"raised": raised, "resolved": turn["resolved"]}}
    return Example(dialogue, track)


def questions(examples: Sequence[Example]) -> Iterator[Question]:
    for example in examples:
        states = BELIEFS.states(example.dialogue, example.track)
        for turn in example.track:
            before = states[turn - 1]
            yield from (Question(example, turn, concern, before) for concern in before.concerns)


def fitted(tagger: BuiltinTagger, question: Question) -> bool:
    learner = tagger.learner("persuasion", resolution.FATE.name)
    without = tagger.left_out_for(question.example.dialogue)
    return bool(learner.draft([question.reading], without, False)[0][0] == resolution.RESOLVED)


def with_entailment(training: Sequence[Question], asked: Sequence[Question]) -> list[bool]:
    """Logistic regression on the tagger's signs, and on whether each side entails the concern."""
    from sentence_transformers import CrossEncoder
    from sklearn.feature_extraction import DictVectorizer

    every = [*training, *asked] if asked is not training else list(asked)
    pairs = [(u.text, q.concern.text) for q in every for u in q.example.dialogue.turn(q.turn).said]
    chances = CrossEncoder(ENTAILMENT, device="cpu").predict(pairs, apply_softmax=True)
    signs = [q.reading.evidence[resolution.FATE.name].signs for q in every]
    rows = np.hstack([DictVectorizer(sparse=False).fit_transform(signs), chances.reshape(-1, 6)])
    folds = np.array([fold_of(q.example.dialogue) for q in training])
    known, fates = rows[: len(training)], np.array([q.resolved for q in training])
    found = []
    for question, own in zip(asked, rows[-len(asked) :], strict=True):
        usable = (folds != fold_of(question.example.dialogue)) | (asked is not training)
        found.append(bool(LogisticRegression().fit(known[usable], fates[usable]).predict([own])[0]))
    return found


def drafted(tagger: BuiltinTagger, record: Record) -> tuple[Events, Events]:
    """The concerns that the tagger raises and resolves, under the labelled concerns' ids.

    A drafted concern takes the id of the concern of the same turn whose quote shares most content
    words with it, and each id is taken once. Without a match it keeps its own, and so is wrong.
    """
    names: dict[str, str] = {}
    raised: Events = set()
    resolved: Events = set()
    (drafts,) = tagger.tag([example_of(record).dialogue])
    for draft, turn in zip(drafts, record["turns"], strict=True):
        quotes = {concern["id"]: topic(plain(concern["quote"])) for concern in turn["raised"]}
        for concern in draft.values["beliefs"]["raised"]:
            shared = {name: len(topic(plain(concern["text"])) & q) for name, q in quotes.items()}
            best = max(filter(shared.get, shared), key=shared.__getitem__, default=concern["id"])
            quotes.pop(best, None)
            names[concern["id"]] = best
            raised.add((draft.turn, best))
        resolved |= {(draft.turn, names[name]) for name in draft.values["beliefs"]["resolved"]}
    return raised, resolved


def score(title: str, dialogues: Sequence[str], counts: Sequence[tuple[int, int, int]]) -> None:
    """`counts` are of hits, of what was predicted and of what was labelled."""
    hits, found, wanted = np.array(counts, dtype=float).T
    parts = (hits, found), (hits, wanted), (2 * hits, found + wanted)
    row(title, *(shown(jackknife(dialogues, np.column_stack(p), ratio, SHARE)) for p in parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--heldout", action="store_true", help="score the held-out dialogues")
    parser.add_argument("--entailment", action="store_true", help=f"also try {ENTAILMENT}")
    options = parser.parse_args()
    learned = [example_of(record) for record in load("dev")]
    records, tagger = load("heldout" if options.heldout else "dev"), BuiltinTagger(learned)
    asked = training = list(questions(learned))
    if options.heldout:
        asked = list(questions([example_of(record) for record in records]))
    print(f"{len(records)} dialogues, {sum(q.resolved for q in asked)} of {len(asked)} resolved")
    row("Predictor", "Precision", "Recall", "F1")
    predictors: dict[str, Callable[[Question], bool]] = {
        "resolve each open one at every turn": lambda q: True,
        "rules of version 1": lambda q: (
            q.concern.id in concerns.belief_change(q.before, q.turn, *q.words).resolved
        ),
        "rules": lambda q: q.reading.values[resolution.FATE.name] == resolution.RESOLVED,
        "fitted": lambda q: fitted(tagger, q),
    }
    answers = {title: [predict(q) for q in asked] for title, predict in predictors.items()}
    if options.entailment:
        answers["fitted, with entailment"] = with_entailment(training, asked)
    for title, said in answers.items():
        counts = [(s and q.resolved, s, q.resolved) for s, q in zip(said, asked, strict=True)]
        score(f"Given the concerns: {title}", [q.example.dialogue.id for q in asked], counts)
    ends: dict[str, list[tuple[int, int, int]]] = {}
    for record in records:
        turns = list(enumerate(record["turns"], 1))
        closed = {(number, name) for number, turn in turns for name in turn["resolved"]}
        opened = {(number, concern["id"]) for number, turn in turns for concern in turn["raised"]}
        raised, by_rule = drafted(BuiltinTagger(), record)
        at_next = {(number + 1, name) for number, name in raised if number < len(turns)}
        for title, found, wanted in (
            ("End to end: resolve each drafted concern at the next turn", at_next, closed),
            ("End to end: rules", by_rule, closed),
            ("End to end: fitted", drafted(tagger, record)[1], closed),
            ("Concern raised: rules", raised, opened),
        ):
            ends.setdefault(title, []).append((len(found & wanted), len(found), len(wanted)))
    for title, totals in ends.items():
        score(title, [record["id"] for record in records], totals)


if __name__ == "__main__":
    main()
