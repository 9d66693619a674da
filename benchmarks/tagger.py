"""Score the built-in tagger on four corpora: `python -m benchmarks.tagger [--scheme NAME]`.

Settings are chosen on the cross-validation that this prints by default. `--test` scores the test
splits of ToM-BPD and MENTOS instead, and is only for reporting.
"""

import argparse
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from annotate.corpora.column_names import Naming
from annotate.corpora.reading import read_corpus
from annotate.pretag.builtin import BuiltinTagger
from annotate.pretag.builtin.english import plain
from annotate.pretag.builtin.rulebook import Fittable
from annotate.pretag.taggers.drafts import Draft
from annotate.pretag.taggers.measures import Accepted
from benchmarks.measuring import corpora_folder
from benchmarks.tagger_scores import calibration_error, row, shown
from guidelines.folder import built_in_folder, read_folder
from schemas.dialogue import Example
from schemas.estimates import jackknife_mean
from schemas.f1 import macro_f1
from schemas.fields import Field, Scale, Sentence
from schemas.hashing import draw
from schemas.scheme import Scheme

CORPORA = {"persuasion": "ToM_BPD.json", "support": "MENTOS.zip"}
EXAMPLES = Path(__file__).parent.parent / "examples"
DECLARED = ("persuasion_for_good", "casino")
_P4G_COLUMNS = {"B2": "dialogue_id", "B4": "speaker", "Unit": "text"}
_P4G_LABELS = {"er_label_1": "persuader_act", "ee_label_1": "persuadee_act"}
Pairs = list[tuple[str, Draft, Any]]
"""A dialogue's id, a draft and the label of its turn."""


def corpus_file(scheme: str) -> Path:
    return corpora_folder() / CORPORA[scheme]


def load(scheme: str, split: str) -> list[Example]:
    return [e for e in read_corpus(corpus_file(scheme)).examples if e.dialogue.split == split]


def load_declared(scheme: Scheme) -> list[Example]:
    """All labelled dialogues of Persuasion for Good or CaSiNo."""
    schemes = {scheme.name: scheme}
    if scheme.name == "p4g":
        roles = dict(zip("01", scheme.roles, strict=True))
        naming = Naming(roles, _P4G_COLUMNS | _P4G_LABELS, scheme.name, schemes)
        return read_corpus(corpora_folder() / "p4g" / "300_dialog.xlsx", naming=naming).examples
    naming = Naming({}, {}, scheme.name, schemes)
    files = sorted(corpora_folder().glob("casino/*.json"))
    return [
        one for file in files for one in read_corpus(file, name="casino", naming=naming).examples
    ]


def pair(field: Field, tagged: list[list[Draft]], examples: Sequence[Example]) -> Pairs:
    return [
        (example.dialogue.id, draft, label)
        for drafts, example in zip(tagged, examples, strict=True)
        for draft in drafts
        if (label := example.track.get(draft.turn, {}).get(field.name)) is not None
    ]


def words(sentence: str) -> set[str]:
    """MENTOS has other names for the two roles."""
    return set(
        plain(sentence).replace("assistant", "supporter").replace("client", "seeker").split()
    )


def overlap(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))


def typical(field: Sentence, training: Sequence[Example]) -> str:
    """The trivial baseline: the training sentence that shares most words with the others."""
    values = [v for e in training for t in e.track.values() if (v := t[field.name]) is not None]
    sample = {text: words(text) for text in values[::16]}
    return str(max(sample, key=lambda s: sum(overlap(sample[s], w) for w in sample.values())))


def word_f1(pairs: Pairs, drafts: Sequence[str]) -> str:
    shared = [overlap(words(a), words(b)) for a, (_, _, b) in zip(drafts, pairs, strict=True)]
    return f"word F1 {shown(jackknife_mean([name for name, _, _ in pairs], shared))}"


def accepted_in(field: Fittable, pairs: Pairs) -> Accepted:
    return Accepted(field, [name for name, _, _ in pairs], [label for _, _, label in pairs])


def scores(accepted: Accepted, drafts: Sequence[Any]) -> list[str]:
    main = f"{accepted.metric} {shown(accepted.score(drafts))}"
    if isinstance(accepted.field, Scale):
        return [main, f"mean absolute error {shown(accepted.error(drafts))}"]
    return [main, f"macro-F1 {shown(macro_f1(accepted.dialogues, *accepted.labels(drafts)))}"]


def values(field: Field, pairs: Pairs) -> list[Any]:
    return [draft.values[field.name] for _, draft, _ in pairs]


def confidence(accepted: Accepted, pairs: Pairs) -> list[str]:
    chances = np.array([draft.confidence.get(accepted.field.name, np.nan) for _, draft, _ in pairs])
    given = ~np.isnan(chances)
    if not given.any():
        return ["none"]
    right = accepted.code.right(values(accepted.field, pairs), accepted.rows).astype(float)
    chances, right = chances[given], right[given]
    return [
        f"mean {chances.mean():.3f}, right {right.mean():.3f}",
        f"calibration error {calibration_error(chances, right):.3f}",
        f"AUC {roc_auc_score(right, chances):.3f}",
    ]


def report(scheme: Scheme, training: list[Example], scored: list[Example]) -> None:
    """Scoring the training dialogues is cross-validation, because the tagger cross-fits."""
    dialogues = [example.dialogue for example in scored]
    by_rule = BuiltinTagger((), [scheme]).tag(dialogues)
    start = time.process_time()
    fitted = BuiltinTagger(training, [scheme]).tag(dialogues)
    seconds = time.process_time() - start
    print(
        f"\n{scheme.name}: {len(scored)} dialogues, fitted and tagged in {seconds:.1f} CPU seconds"
    )
    # ToM-BPD's beliefs have no polarity: see tagger_concerns.py.
    for field in scheme.fields:
        ruled, pairs = pair(field, by_rule, scored), pair(field, fitted, scored)
        if isinstance(field, Sentence):
            row(field.name, "constant", word_f1(pairs, [typical(field, training)] * len(pairs)))
            row(field.name, "rules", word_f1(ruled, values(field, ruled)))
        elif isinstance(field, Fittable):
            accepted = accepted_in(field, pairs)
            row(field.name, "constant", *scores(accepted, accepted.constant()))
            if scheme.rulebook:
                row(field.name, "rules", *scores(accepted, values(field, ruled)))
            row(field.name, "fitted", *scores(accepted, values(field, pairs)))
            row(field.name, "confidence", *confidence(accepted, pairs))


def learning_curve(scheme: Scheme, training: list[Example]) -> None:
    """Fit on the first few of a fixed shuffle, and score its last 200 dialogues."""
    shuffled = sorted(training, key=lambda example: draw("curve", example.dialogue.id))
    scored = shuffled[-200:]
    fields = [field for field in scheme.fields if isinstance(field, Fittable)]
    print(f"\n{scheme.name}: dialogues learned from, then", ", ".join(f.name for f in fields))
    for size in (0, 12, 25, 50, 100):
        tagger = BuiltinTagger(shuffled[:size], [scheme])
        tagged = tagger.tag([example.dialogue for example in scored], confidence=False)
        each = ((field, pair(field, tagged, scored)) for field in fields)
        row(size, *(scores(accepted_in(f, pairs), values(f, pairs))[0] for f, pairs in each))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    editions = ("persuasion", "persuasion-1", "support", "support-released")
    parser.add_argument("--scheme", choices=(*editions, *DECLARED))
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--test", action="store_true", help="score the test splits")
    mode.add_argument("--curve", action="store_true", help="show what few labels achieve")
    options = parser.parse_args()
    every = ["persuasion", "support-released"]
    if not options.test:
        every += DECLARED
    for name in [options.scheme] if options.scheme else every:
        if name in DECLARED:
            scheme = read_folder(EXAMPLES / name).scheme
            scheme = replace(scheme, fields=tuple(f for f in scheme.fields if f.per == "turn"))
            training = load_declared(scheme)
        else:
            scheme = built_in_folder(name).scheme
            training = load(scheme.name, "train")
        if options.curve:
            learning_curve(scheme, training)
        else:
            tested = options.test and name not in DECLARED
            report(scheme, training, load(scheme.name, "test") if tested else training)


if __name__ == "__main__":
    main()
