"""How good a model's drafts are: `python -m benchmarks.model_drafts EDITION FOLDER --model M`.

The sample is seeded, from the later half of a corpus's training split: 60 dialogues of ToM-BPD, or
one turn from each of 80 dialogues of MENTOS. Shots come from the other training dialogues only.
The drafts are kept in FOLDER, and without `--model` those are scored again. They are
calibrated twice: with only the sample's dialogues accepted, and with the whole training split.
"""

import argparse
import json
import random
import zipfile
from collections import Counter
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import annotate
import qc
from annotate.corpora.layouts.tom_bpd import TEST
from annotate.output.tables import text_of
from benchmarks.tagger import corpus_file
from benchmarks.tagger_scores import row

Records = list[dict[str, Any]]


class Sample(NamedTuple):
    asked: Records
    """Without the labels that the model is to draft."""
    labelled: Records
    others: Records
    """The rest of the training split."""
    fields: tuple[str, ...]


def persuasion_sample(second: bool) -> Sample:
    entries = json.loads(corpus_file("persuasion").read_text(encoding="utf-8"))
    openings = Counter(entry["dialog"][0]["content"] for entry in entries)
    training = entries[TEST:]
    later = [e for e in training[len(training) // 2 :] if openings[e["dialog"][0]["content"]] == 1]
    chosen = random.Random(0).sample(later, 60)
    if second:
        chosen = random.Random(0).sample([entry for entry in later if entry not in chosen], 60)
    asked = [e | {"dialog": [said | {"annotation": {}} for said in e["dialog"]]} for e in chosen]
    others = [entry for entry in training if entry not in chosen]
    return Sample(asked, chosen, others, ("strategy", "desire"))


def support_sample() -> Sample:
    """Each dialogue that is asked ends at its one turn without a label."""
    with zipfile.ZipFile(corpus_file("support")) as archive:
        rows = list(map(json.loads, archive.read("MENTOS_train.jsonl").splitlines()))
    dialogues = [list(own) for _, own in groupby(rows, lambda r: r["data_idx"].rpartition("_")[0])]
    chance = random.Random(0)
    chosen = chance.sample(range(len(dialogues) // 2, len(dialogues)), 80)
    asked, labelled = [], []
    for own in (dialogues[at] for at in chosen):
        last = chance.randrange(len(own))
        asked += [*own[:last], own[last] | {"mental_state": {}}]
        labelled += own
    others = [row for at, own in enumerate(dialogues) if at not in chosen for row in own]
    return Sample(asked, labelled, others, ("belief", "emotion", "intent"))


def take(records: Records, workspace: Path, split: str) -> None:
    (file := workspace.parent / f"{split}.json").write_text(json.dumps(records), encoding="utf-8")
    annotate.import_files([file], workspace=workspace, split=split)


def draft(sample: Sample, edition: str, folder: Path, shots: int, **asking: Any) -> None:
    workspace = folder / "drafting"
    take(sample.asked, workspace, "test")  # No shot comes from a test split.
    if shots:
        take(sample.others, workspace, "train")
    annotate.add_scheme(edition, workspace=workspace)
    result = annotate.pretag_dialogues(
        workspace=workspace, shots=shots, out=folder / "drafts.jsonl", **asking
    )
    print(f"{result.turns} turns drafted, {result.failed} failed, {result.requests} requests")


def score(sample: Sample, edition: str, folder: Path, accepted: Records, workspace: Path) -> None:
    lines = (folder / "drafts.jsonl").read_text(encoding="utf-8").splitlines()
    keys = ("dialogue_id", "turn", *sample.fields)
    drafts = [{key: line[key] for key in keys} for line in map(json.loads, lines)]
    (file := workspace.parent / "drafts.json").write_text(json.dumps(drafts), encoding="utf-8")
    annotate.add_scheme(edition, workspace=workspace)
    take(accepted, workspace, "train")
    annotate.import_files(
        [file], workspace=workspace, author="model", origin="model", labels="pretag"
    )
    ids = sorted({one["dialogue_id"] for one in drafts})
    annotate.pretag_dialogues(workspace=workspace, ids=ids, name="tagger")
    calibrated = annotate.calibrate("model", workspace=workspace, name="calibrated").fields
    runs = qc.score(workspace=workspace, run=["model", "tagger", "calibrated"]).runs
    for name, field in calibrated.items():
        print(f"{name}: {field.turns} turns, kept: {field.kept}")
        for run in runs:
            own = run.fields[name]
            measures = {key: (m.score, m.baseline) for key, m in own.measures.items()}
            measures = measures or {"accuracy": (own.score, own.baseline)}
            if own.macro_f1 and own.baseline_macro_f1:
                measures["macro_f1"] = own.macro_f1, own.baseline_macro_f1
            cells = (f"{k} {text_of(a)}, constant {b.value:.3f}" for k, (a, b) in measures.items())
            row(run.run, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    editions = ("persuasion", "persuasion-1", "support", "support-released")
    parser.add_argument("edition", choices=editions)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--shots", type=int, default=0)
    parser.add_argument("--concurrency", type=int)
    parser.add_argument("--timeout", type=float, default=600)
    parser.add_argument("--second", action="store_true", help="60 other dialogues of ToM-BPD")
    options = parser.parse_args()
    second = vars(options).pop("second")
    sample = persuasion_sample(second) if "persuasion" in options.edition else support_sample()
    if options.model:
        options.folder.mkdir(parents=True, exist_ok=True)
        draft(sample, **vars(options))
    for title, more in {"the sample": [], "the training split": sample.others}.items():
        print(f"\nAccepted: {title}")
        with TemporaryDirectory() as spare:
            accepted = sample.labelled + more
            score(sample, options.edition, options.folder, accepted, Path(spare, "workspace"))


if __name__ == "__main__":
    main()
