"""Score the built-in tagger on ToM-BPD and MENTOS: `python -m benchmarks.tagger`.

Settings are chosen on the cross-validation that this prints by default. `--test` scores the test
splits instead, and is only for reporting.
"""

import argparse
import os
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from annotate.corpora.reading import read_corpus
from annotate.pretag.builtin import BuiltinTagger
from annotate.pretag.builtin.codes import Code
from annotate.pretag.builtin.english import plain
from annotate.pretag.drafts import Draft
from benchmarks.tagger_scores import calibration_error, f1, mean, row
from schemas.dialogue import Example
from schemas.fields import Choice, Choices, Field, Scale, Sentence
from schemas.hashing import draw
from schemas.registry import get_scheme

CORPORA = {"persuasion": "ToM_BPD.json", "support": "MENTOS.zip"}
Pairs = list[list[tuple[Draft, Any]]]


def load(scheme: str, split: str) -> list[Example]:
    folder = Path(os.environ.get("TOMKIT_CORPORA", "../shared/corpora"))
    return [e for e in read_corpus(folder / CORPORA[scheme]).examples if e.dialogue.split == split]


def pair(field: Field, tagged: list[list[Draft]], examples: Sequence[Example]) -> Pairs:
    """By dialogue, each draft whose turn has a usable label, with that label."""
    found = [
        [(d, e.track.get(d.turn, {}).get(field.name)) for d in drafts]
        for drafts, e in zip(tagged, examples, strict=True)
    ]
    usable = ([(draft, label) for draft, label in turns if label is not None] for turns in found)
    return [turns for turns in usable if turns]


def words(sentence: str) -> set[str]:
    """MENTOS has other names for the two roles."""
    return set(
        plain(sentence).replace("assistant", "supporter").replace("client", "seeker").split()
    )


def overlap(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))


def constant(field: Field, training: Sequence[Example]) -> Any:
    """The trivial baseline: the training labels' most common, or most typical, value."""
    values = [v for e in training for t in e.track.values() if (v := t[field.name]) is not None]
    if isinstance(field, Choices):
        return [name for name, _ in Counter(n for v in values for n in v).most_common(2)]
    if isinstance(field, Scale):
        return {i: Counter(v[i] for v in values).most_common(1)[0][0] for i in field.items}
    if isinstance(field, Sentence):
        sample = {text: words(text) for text in values[::16]}
        return max(sample, key=lambda s: sum(overlap(sample[s], w) for w in sample.values()))
    return Counter(values).most_common(1)[0][0]


def scores(field: Field, pairs: Pairs, always: Any = None) -> list[str]:
    drafted = [[d.values[field.name] if always is None else always for d, _ in p] for p in pairs]
    labelled = [[label for _, label in turns] for turns in pairs]
    if isinstance(field, Sentence):
        shared = [
            np.array([overlap(words(a), words(b)) for a, b in zip(*both, strict=True)])
            for both in zip(drafted, labelled, strict=True)
        ]
        return [f"word F1 {mean(shared)}"]
    drafts, labels = ([Code(field).encode(v) for v in side] for side in (drafted, labelled))
    gaps = [np.abs(d - g) for d, g in zip(drafts, labels, strict=True)]
    if isinstance(field, Scale):
        return [f"exact {mean([1 - np.sign(gap) for gap in gaps])}", f"MAE {mean(gaps)}"]
    macro = f"macro-F1 {f1(drafts, labels, macro=True)}"
    if isinstance(field, Choice):
        return [f"accuracy {mean([1 - gap.max(axis=1) for gap in gaps])}", macro]
    return [f"micro-F1 {f1(drafts, labels, macro=False)}", macro]


def calibration(field: Field, pairs: Pairs) -> list[str]:
    given = [(d, label) for turns in pairs for d, label in turns if field.name in d.confidence]
    if not given:
        return ["none"]
    code = Code(field)
    drafts = code.encode([draft.values[field.name] for draft, _ in given])
    labels = code.encode([label for _, label in given])
    right = ((drafts == labels) | np.isnan(labels)).all(axis=1).astype(float)
    chances = np.array([draft.confidence[field.name] for draft, _ in given])
    return [
        f"mean {chances.mean():.3f}, right {right.mean():.3f}",
        f"calibration error {calibration_error(chances, right):.3f}",
        f"AUC {roc_auc_score(right, chances):.3f}",
    ]


def report(scheme: str, training: list[Example], scored: list[Example]) -> None:
    """Scoring the training dialogues is cross-validation, because the tagger cross-fits."""
    dialogues = [example.dialogue for example in scored]
    by_rule = BuiltinTagger().tag(dialogues)
    start = time.process_time()
    fitted = BuiltinTagger(training).tag(dialogues)
    seconds = time.process_time() - start
    print(f"\n{scheme}: {len(scored)} dialogues, fitted and tagged in {seconds:.1f} CPU seconds")
    for field in get_scheme(scheme).fields:
        if field is get_scheme(scheme).carried:
            continue  # ToM-BPD's beliefs have no polarity: see tagger_concerns.py.
        pairs = pair(field, by_rule, scored)
        row(field.name, "constant", *scores(field, pairs, constant(field, training)))
        row(field.name, "rules", *scores(field, pairs))
        if not isinstance(field, Sentence):
            pairs = pair(field, fitted, scored)
            row(field.name, "fitted", *scores(field, pairs))
            row(field.name, "confidence", *calibration(field, pairs))


def learning_curve(scheme: str, training: list[Example]) -> None:
    """Fit on the first few of a fixed shuffle, and score its last 200 dialogues."""
    shuffled = sorted(training, key=lambda example: draw("curve", example.dialogue.id))
    scored = shuffled[-200:]
    fields = [f for f in get_scheme(scheme).fields if isinstance(f, Choice | Choices | Scale)]
    print(f"\n{scheme}: dialogues learned from, then", ", ".join(field.name for field in fields))
    for size in (0, 3, 6, 12, 25, 50, 100, 200):
        tagged = BuiltinTagger(shuffled[:size]).tag([example.dialogue for example in scored])
        row(size, *(s for field in fields for s in scores(field, pair(field, tagged, scored))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scheme", choices=CORPORA)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--test", action="store_true", help="score the test splits")
    mode.add_argument("--curve", action="store_true", help="show what few labels achieve")
    options = parser.parse_args()
    for scheme in [options.scheme] if options.scheme else CORPORA:
        training = load(scheme, "train")
        if options.curve:
            learning_curve(scheme, training)
        else:
            report(scheme, training, load(scheme, "test") if options.test else training)


if __name__ == "__main__":
    main()
