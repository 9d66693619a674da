"""The MENTOS paper's whole set-up, for a GPU: fetch, train, respond, score and judge.

    python -m benchmarks.support_paper FOLDER --teacher NAME --judge NAME

It runs tomkit's own commands, and prints each one first. Run it again to resume. Without
--teacher there is no Sibyl, and without --judge no G-Eval: both are paid for on a server,
at about 43,000 and 228,000 requests. The Llama weights are gated, so run `hf auth login` first.
"""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

LLAMA_3, LLAMA_2 = "meta-llama/Llama-3.1-8B-Instruct", "meta-llama/Llama-2-7b-chat-hf"
QWEN = "Qwen/Qwen3-1.7B"


def run(command: str, *arguments: object, may_fail: bool = False) -> int:
    """Print and run a tomkit command, and exit if it fails.

    With `may_fail`, status 1 is returned instead: it means failed turns, which the tables count.
    """
    words = [str(word) for word in arguments]
    print("$", shlex.join([command, *words]), flush=True)
    code = subprocess.run([Path(sys.executable).with_name(command), *words], check=False).returncode
    if code and not (may_fail and code == 1):
        sys.exit(code)
    return code


def each(option: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (option, value)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--teacher", help="the model that drafts Sibyl's knowledge")
    parser.add_argument("--judge", help="the paper's is gpt-4o-mini-2024-07-18")
    parser.add_argument("--mentos", type=Path, help="MENTOS.zip, in place of fetching it")
    parser.add_argument("--extes", type=Path, help="ExTES.zip, in place of fetching it")
    parser.add_argument("--backbones", nargs="+", default=[LLAMA_3, LLAMA_2, QWEN])
    parser.add_argument("--generators", nargs="+", default=[LLAMA_2, QWEN])
    parser.add_argument("--published", nargs="*", default=["comet", "dialect", "doctor"])
    parser.add_argument("--metrics")
    parser.add_argument("--limit", help="dialogues, for a trial")
    given = parser.parse_args()
    folder, dataset = given.folder, given.folder / "dataset"
    workspace = ["-w", folder / "workspace"]
    shared = ["--run-dir", folder / "runs"]
    if given.limit:
        shared += ["--limit", given.limit]

    for name in ("mentos", "extes"):
        if not getattr(given, name):
            run("annotate", "fetch", name, "--to", folder)
    if not dataset.exists():
        run("annotate", "import", given.mentos or folder / "MENTOS.zip", *workspace)
        run("exports", "dataset", dataset, *workspace)

    def train(kind: str, base: str, *more: str) -> str:
        out = folder / f"{kind}-{Path(base).name}"
        options = ["--model", f"hf:{base}", "--knowledge", kind, "--out", out]
        run("infer", "train", "support", dataset, *options, *more, *shared)
        return f"hf:{out}"

    reasoners = [train("mentos", base) for base in given.backbones]
    taught = given.backbones[:2] if given.teacher else []
    sibyls = [f"sibyl={train('sibyl', base, '--teacher', given.teacher)}" for base in taught]
    options = [*each("--model", [f"hf:{name}" for name in given.generators]), "--keep-long"]
    options += [*each("--knowledge", given.published + sibyls), *each("--reasoner", reasoners)]
    options += shared
    if given.metrics:
        options += ["--metrics", given.metrics]
    judge = ["--judge", given.judge] if given.judge else []
    extes = given.extes or folder / "ExTES.zip"
    return max(
        run("infer", "eval", "support", dataset, *options, *judge, may_fail=True),
        run("infer", "eval", "support", extes, *options, may_fail=True),
    )


if __name__ == "__main__":
    sys.exit(main())
