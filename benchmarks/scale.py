"""How each step grows from ESConv's size to ten times that: python -m benchmarks.scale [DIALOGUES]

The dialogues are made up. The report covers a simulated study of a twentieth of them. CPU time is
compared, since other work on the machine disturbs it least.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import command, measure, write_dialogues
from benchmarks.throughput import Server


def steps(folder, count, url):
    own, w = write_dialogues(folder / f"{count}.csv", count), ("-w", folder / str(count))
    yield "import", measure(command("annotate", "import", own, *w))
    yield "pretag, built in", measure(command("annotate", "pretag", *w))
    yield (
        "export",
        measure(command("exports", "dataset", folder / f"d{count}", "--include-pretags", *w)),
    )
    model = "--model", "m", "--base-url", url, "--concurrency", 256, "--limit", count // 10
    measure(command("qc", "simulate", "--limit", count // 20, *w))
    yield "report", measure(command("qc", "report", *w))
    yield "pretag a tenth by model", measure(command("annotate", "pretag", *model, *w))


def main():
    count, url = int(sys.argv[1]) if sys.argv[1:] else 1300, Server().url
    with tempfile.TemporaryDirectory() as folder:
        small, large = (dict(steps(Path(folder), n, url)) for n in (count, 10 * count))
    print(f"{count:,} and {10 * count:,} dialogues of 10 turns to label")
    for name, (one, ten) in {name: (small[name], large[name]) for name in small}.items():
        print(
            f"{name:24} {one.cpu_seconds:6.1f} s {ten.cpu_seconds:6.1f} s "
            f"({ten.cpu_seconds / one.cpu_seconds:4.1f} times)  "
            f"{one.megabytes:5.0f} MB {ten.megabytes:5.0f} MB"
        )
    sys.exit(any(large[name].cpu_seconds > 12 * small[name].cpu_seconds for name in small))


if __name__ == "__main__":
    main()
