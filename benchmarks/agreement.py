"""Time and memory of all agreement coefficients: `python -m benchmarks.agreement [IRRCAC_PYTHON]`.

irrCAC pins old libraries, so it needs an environment of its own, whose Python is the argument:

    python -m venv /tmp/irrcac && /tmp/irrcac/bin/pip install irrCAC

It exits with 1 if a target is missed. Each run is a fresh process, timed in CPU seconds from a
DataFrame to the coefficients with their analytic errors, without imports; the best of five counts.
"""

import json
import os
import resource
import subprocess
import sys
import time

import numpy as np
import pandas as pd

ITEMS, RATERS, LABELS = 100_000, 4, 3


def ratings(items: int, labels: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    truth = random.integers(labels, size=(items, 1))
    slips = random.integers(labels, size=(items, RATERS))
    return pd.DataFrame(np.where(random.random(slips.shape) < 0.7, truth, slips)).add_prefix("r")


def ours(frame: pd.DataFrame, scale: list[int]) -> float:
    """Ten coefficients."""
    from qc import agreement

    return agreement(frame, categories=scale).fields["label"].gwet_ac1.value


def theirs(frame: pd.DataFrame, scale: list[int]) -> float:
    """Its five unweighted coefficients, which is half of our work."""
    from irrCAC.raw import CAC

    table = CAC(frame, categories=scale, digits=12)
    for coefficient in (table.fleiss, table.conger, table.bp, table.krippendorff):
        coefficient()
    return table.gwet()["est"]["coefficient_value"]


def work(library: str, items: int, labels: int) -> None:
    compute, frame, times = {"ours": ours, "theirs": theirs}[library], ratings(items, labels), []
    compute(frame[:100], [*range(labels)])
    for _ in range(5):
        start = time.process_time()
        ac1 = compute(frame, [*range(labels)])
        times.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"seconds": min(times), "mb": peak, "ac1": ac1}))


def run(python: str, library: str, items: int, labels: int) -> dict[str, float]:
    line = [python, "-m", "benchmarks.agreement", "--work", library, str(items), str(labels)]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    found = json.loads(subprocess.check_output(line, env=environment))
    name = "irrCAC" if library == "theirs" else "tomkit"
    print(
        f"{name}, {items:,} items, {labels} labels: {found['seconds']:.3f} s, {found['mb']:.0f} MB"
    )
    return found


def main(irrcac: str | None = None) -> int:
    base = run(sys.executable, "ours", ITEMS, LABELS)
    larger = run(sys.executable, "ours", 10 * ITEMS, LABELS)
    wider = run(sys.executable, "ours", ITEMS, 100)
    growth = larger["seconds"] / base["seconds"]
    targets = {
        "under 300 MB, also with 100 labels": max(base["mb"], wider["mb"]) < 300,
        f"ten times the items takes {growth:.1f} times as long (at most 12)": growth <= 12,
    }
    if irrcac:
        other = run(irrcac, "theirs", ITEMS, LABELS)
        speed = other["seconds"] / base["seconds"]
        targets[f"{speed:.1f} times as fast as irrCAC (at least 5)"] = speed >= 5
        targets["the same AC1 as irrCAC"] = abs(other["ac1"] - base["ac1"]) < 1e-9
    else:
        print("irrCAC was not run: give the Python of an environment that has it.")
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED'}: {target}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        work(sys.argv[2], *map(int, sys.argv[3:]))
    else:
        sys.exit(main(*sys.argv[1:]))
