#!/usr/bin/env bash
# Installs tomkit as a user would, and runs the demo outside the checkout, without torch.
# Usage: tests/check_install.sh wheel|git
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"${PYTHON:-python3}" -m venv env

if [[ $1 == git ]]; then
  env/bin/pip install --quiet --no-compile "git+file://$root"
else
  # From a copy of the tracked files, so that nothing ignored can make up for a missing one.
  mkdir source
  git -C "$root" ls-files -z | tar -C "$root" --null -T - -cf - | tar -C source -xf -
  env/bin/pip wheel --quiet --no-deps ./source
  rm -rf source
  env/bin/pip install --quiet --no-compile ./tomkit-*.whl
fi

export PATH="$work/env/bin:$PATH"
site=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
git -C "$root" ls-files schemas guidelines annotate qc exports infer | (cd "$site" && xargs ls >/dev/null)
python -c 'import importlib.util as u, sys; sys.exit(u.find_spec("torch") and "torch was installed")'
cp -r "$root/examples" .
bash examples/demo.sh >demo.log
grep "^load_dataset(.*'support')" demo.log
if annotate pretag examples/support.csv --model hf:any 2>error.log; then exit 1; fi
grep -F '[infer]' error.log
