"""From MENTOS to each table of its paper, on a GPU. docs/mentos-paper.md is its guide.

    python examples/papers/mentos.py FOLDER --teacher NAME --judge NAME

It runs tomkit's own commands, and prints each one first. Run it again to resume. Without
--teacher there is no Sibyl, and without --judge no G-Eval: both are paid for on a server,
at about 43,000 and 228,000 requests. The Llama weights are gated, so run `hf auth login` first.
"""

import sys
from pathlib import Path

from steps import each, heading, infer_options, new_parser, prepare, run

LLAMA_3, LLAMA_2 = "hf:meta-llama/Llama-3.1-8B-Instruct", "hf:meta-llama/Llama-2-7b-chat-hf"
QWEN = "hf:Qwen/Qwen3-1.7B"


def read_options(arguments):
    parser = new_parser(__doc__)
    parser.add_argument("--teacher", help="the model that drafts Sibyl's knowledge")
    parser.add_argument("--judge", help="the paper's is gpt-4o-mini-2024-07-18")
    parser.add_argument("--mentos", type=Path, help="MENTOS.zip, in place of fetching it")
    parser.add_argument("--extes", type=Path, help="ExTES.zip, in place of fetching it")
    parser.add_argument("--tombench", type=Path, help="ToMBench's folder, in place of fetching it")
    parser.add_argument("--backbones", nargs="+", default=[LLAMA_3, LLAMA_2, QWEN])
    parser.add_argument("--tombench-models", nargs="+", help="by default the backbones")
    parser.add_argument("--generators", nargs="+", default=[LLAMA_2, QWEN])
    parser.add_argument("--published", nargs="*", default=["comet", "dialect", "doctor"])
    parser.add_argument("--metrics", help="only these, such as bleu4,distinct3")
    return parser.parse_args(arguments)


def main(arguments=None):
    given = read_options(arguments)
    folder, dataset, shared = given.folder, given.folder / "dataset", infer_options(given)

    heading("Table 1: the corpus")
    for name in ("mentos", "extes", "tombench"):
        if not getattr(given, name):
            run("annotate", "fetch", name, "--to", folder / name)
    prepare(given.mentos or folder / "mentos" / "MENTOS.zip", folder)

    heading("Table 3: the backbones on ToMBench")
    questions = given.tombench or folder / "tombench"
    models = each("--model", given.tombench_models or given.backbones)
    codes = [run("infer", "eval", "tombench", questions, *models, *shared, may_fail=True)]

    def train(kind, backbone, *more):
        out = folder / f"{kind}-{Path(backbone).name}"
        options = ["--model", backbone, "--knowledge", kind, "--out", out]
        run("infer", "train", "support", dataset, *options, *more, *shared)
        return f"hf:{out}"

    heading("The reasoners")
    reasoners = [train("mentos", backbone) for backbone in given.backbones]
    taught = given.backbones[:2] if given.teacher else []
    sibyls = [f"sibyl={train('sibyl', one, '--teacher', given.teacher)}" for one in taught]

    options = [*each("--model", given.generators), "--keep-long", *shared]
    options += [*each("--knowledge", given.published + sibyls), *each("--reasoner", reasoners)]
    if given.metrics:
        options += ["--metrics", given.metrics]
    judge = ["--judge", given.judge] if given.judge else []

    heading("Tables 4 to 7, Figures 2 and 3: responses on ESConv")
    codes.append(run("infer", "eval", "support", dataset, *options, *judge, may_fail=True))

    heading("Tables 4, 5 and 7: responses on ExTES")
    extes = given.extes or folder / "extes" / "ExTES.zip"
    codes.append(run("infer", "eval", "support", extes, *options, may_fail=True))
    print("\nTable 2 needs raters. docs/mentos-paper.md says how to send them the labels.")
    return max(codes)


if __name__ == "__main__":
    sys.exit(main())
