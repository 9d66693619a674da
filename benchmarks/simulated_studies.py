"""How often the report is right about simulated studies.

    python -m benchmarks.simulated_studies FILE [STUDIES]

FILE holds 60 or more persuasion dialogues. Each seed gives one study of 50 of them with planted
faults, and one without any.
"""

import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import qc
from annotate.importer.command import import_files
from annotate.pretag.command import pretag


def outcomes(start: Path, seed: int, faulty: bool) -> dict[str, bool]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(start, Path(scratch) / "workspace")
        planted = qc.simulate(
            workspace=folder, limit=50, seed=seed, faulty=faulty, sway=0.3 * faulty
        )
        report = qc.report(workspace=folder)
    flags = {person.name.partition("@")[0]: person.flags for person in report.annotators}
    anchoring = report.schemes["persuasion"].anchoring
    low, high = anchoring.overall.difference.ci95
    found = {
        "anchoring is reported": anchoring.found,
        "its interval holds the planted effect": low
        <= planted.planted_anchoring["persuasion"]
        <= high,
        "a careful annotator is flagged": any(flags[n] for n in flags if n.startswith("careful")),
    }
    if faulty:
        found["the noisy annotator is flagged"] = "noisy" in flags["noisy"]
        found["the rubber-stamper is flagged"] = "rubber_stamping" in flags["stamper"]
    return found


def main(file: str, studies: str = "40") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        start = Path(scratch) / "workspace"
        import_files([file], workspace=start, labels="ignore")
        pretag(workspace=start, limit=60)
        for faulty in (True, False):
            counts: Counter[str] = Counter()
            for seed in range(int(studies)):
                counts.update({what: int(so) for what, so in outcomes(start, seed, faulty).items()})
            for what, count in counts.items():
                print(
                    f"{'With' if faulty else 'Without'} faults, {what}: {count} of {studies}",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
