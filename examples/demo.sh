#!/usr/bin/env bash
# The whole loop, with no key and no server: examples/demo.sh [FILE...]
set -euo pipefail

here=$(dirname "$0")
(($#)) || set -- "$here/persuasion.csv" "$here/support.csv"
out=demo/$(date +%Y%m%d-%H%M%S)

heading() { printf '\n== %s\n\n' "$*"; }

heading "Pre-tag with the built-in tagger"
annotate pretag "$@" --out "$out/pretags.jsonl" -w "$out/workspace"

for scheme in persuasion support; do
  if shown=$(annotate show --scheme "$scheme" --run builtin -w "$out/workspace" 2>/dev/null); then
    heading "A $scheme dialogue with its pre-tags"
    echo "$shown"
  fi
done

# The simulation gets a workspace of its own, so that the one above stays fit for real work.
heading "A SIMULATED study: no person labelled anything"
annotate import "$@" --labels ignore -w "$out/simulated" --json >/dev/null
annotate pretag -w "$out/simulated" --json >/dev/null
qc simulate -w "$out/simulated"
qc report --html "$out/report.html" -w "$out/simulated"

heading "Accept the simulated labels, publish them and load the dataset"
qc accept -w "$out/simulated"
exports dataset "$out/dataset" --include-pretags -w "$out/simulated"
HF_HUB_OFFLINE=1 HF_DATASETS_CACHE="$out/cache" python - "$out/dataset" <<'PYTHON'
import sys

import datasets

datasets.disable_progress_bars()
for name in datasets.get_dataset_config_names(sys.argv[1]):
    print(f"load_dataset({sys.argv[1]!r}, {name!r}):", datasets.load_dataset(sys.argv[1], name).num_rows)
PYTHON

heading "Everything is in $out. Open $out/report.html for the report."
