"""What `annotate calibrate` keeps, and how good that is: `python -m benchmarks.tagger_calibration`.

It calibrates model_drafts.jsonl, a capable model's drafts under version 1 of the guidelines. Then
it calibrates simulated models of desire on the same 40 training dialogues of ToM-BPD, 20 of each.
"""

import random
from collections import Counter
from collections.abc import Callable
from statistics import fmean
from tempfile import TemporaryDirectory

import annotate
import qc
from annotate.pretag.builtin import BuiltinTagger
from annotate.pretag.builtin.rulebook import Lesson
from annotate.pretag.taggers.calibration import CheckedDraft, FieldCalibration
from benchmarks.measuring import corpora_folder
from benchmarks.tagger import corpus_file, load
from benchmarks.tagger_scores import row
from guidelines.builtin import DESIRE
from schemas.identity import fold_of

LEVELS = (-1, 0, 1)
SIMULATED: dict[str, Callable[[random.Random, int], int]] = {
    "says 1 for 0 and 0 for 1; one in five at random": lambda chance, desire: (
        {-1: -1, 0: 1, 1: 0}[desire] if chance.random() < 0.8 else chance.choice(LEVELS)
    ),
    "says -1 for half of the 0s; else right": lambda chance, desire: (
        -1 if desire == 0 and chance.random() < 0.5 else desire
    ),
    "all at random": lambda chance, desire: chance.choice(LEVELS),
}


def real() -> None:
    with TemporaryDirectory() as folder:
        annotate.import_files([corpus_file("persuasion")], workspace=folder)
        drafts = [corpora_folder() / "model_drafts.jsonl"]
        annotate.import_files(
            drafts, workspace=folder, author="model", origin="model", labels="pretag"
        )
        annotate.pretag_dialogues(workspace=folder, accepted=True, limit=40, name="tagger")
        annotate.calibrate("model", workspace=folder, name="calibrated")
        for run in qc.score(workspace=folder, all_runs=True).runs:
            strategy, desire = run.fields["strategy"].measures["micro_f1"], run.fields["desire"]
            row(
                run.run,
                f"micro-F1 {strategy.score.value:.3f}",
                f"accuracy {desire.score.value:.3f}",
            )


def simulated() -> None:
    examples = load("persuasion", "train")
    tagger = BuiltinTagger(examples)
    lessons = [
        (example.dialogue.id, Lesson(fold_of(example.dialogue), reading, desire))
        for example in examples[:40]
        for reading in tagger.read(example.dialogue)
        if (desire := example.track[reading.turn]["desire"]) is not None
    ]
    row("Simulated model", "Its accuracy", "The tagger's", "Of what is kept", "Kept")
    for title, model in SIMULATED.items():
        trials = []
        for chance in map(random.Random, range(20)):
            pairs = [
                CheckedDraft(name, lesson, model(chance, lesson.value)) for name, lesson in lessons
            ]
            trials.append(FieldCalibration("persuasion", DESIRE, pairs, tagger).trial())
        means = (
            fmean(t.accepted.score(t.drafts[source or t.kept]).value for t in trials)
            for source in ("model", "tagger", None)
        )
        row(title, *(f"{mean:.3f}" for mean in means), dict(Counter(t.kept for t in trials)))


if __name__ == "__main__":
    real()
    simulated()
