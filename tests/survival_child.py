"""A command in a process whose imports are done, so that a kill falls within the work."""

import os
import sys
from importlib import import_module
from pathlib import Path

for name in (
    "annotate.cli",
    "annotate.llm.server",
    "annotate.pretag.command",
    "annotate.studio.pull",
    "annotate.studio.push",
    "annotate.studio.connection",
    "exports.cli",
    "exports.dataset",
    "genai_prices",
    "qc.cli",
    "qc.consensus.acceptance",
):
    import_module(name)


def run_in_child(line, settings, ready):
    os.environ.update(settings)
    sys.argv = line
    with Path(os.devnull).open("w") as sys.stdout:
        ready.set()
        try:
            import_module(f"{line[0]}.cli").main()
        finally:
            sys.stdout = sys.__stdout__
