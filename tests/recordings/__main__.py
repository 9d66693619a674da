import argparse
import sys
from pathlib import Path

import annotate
from tests import recordings
from tests.recordings.comparison import differences
from tests.recordings.recorder import record
from tests.recordings.studies import STUDIES

parser = argparse.ArgumentParser(
    description=recordings.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
)
commands = parser.add_subparsers(dest="command", required=True)
recording = commands.add_parser("record", help="Play the studies, and write a new folder.")
recording.add_argument("folder", type=Path)
recording.add_argument("--workspaces", type=Path, help="Also keep each moment's workspace here.")
recording.add_argument("--only", choices=STUDIES, action="append")
comparing = commands.add_parser("diff", help="Print the differences, and exit with 1 if any.")
comparing.add_argument("old", type=Path)
comparing.add_argument("new", type=Path)
options = parser.parse_args()

if options.command == "record":
    print(f"Recording {Path(annotate.__file__).parent.parent}")
    for name in options.only or STUDIES:
        record(
            STUDIES[name], options.folder / name, options.workspaces and options.workspaces / name
        )
        print(name)
else:
    lines = list(differences(options.old, options.new))
    print("\n".join(lines) or "The recordings are the same.")
    sys.exit(bool(lines))
