"""From ToM-BPD to each table of the TTBYS paper. docs/ttbys-paper.md is its guide.

    python examples/papers/ttbys.py FOLDER --model hf:Qwen/Qwen3-8B --judge gpt-5

It runs tomkit's own commands, and prints each one first. Run it again to resume. Without --judge,
beliefs are scored by their embeddings, which cannot be compared with the paper's figures.
"""

import sys
from pathlib import Path

from steps import heading, infer_options, new_parser, prepare, run


def main(arguments=None):
    parser = new_parser(__doc__)
    parser.add_argument("--model", required=True, help="the paper's best is hf:Qwen/Qwen3-8B")
    parser.add_argument("--judge", help="the model that scores beliefs; the paper's is gpt-5")
    parser.add_argument("--judge-base-url", help="the judge's server, if it is another")
    parser.add_argument("--corpus", type=Path, help="ToM_BPD.json, in place of fetching it")
    parser.add_argument("--runs", default="3", help="how often each method is repeated")
    given = parser.parse_args(arguments)
    folder, dataset, base = given.folder, given.folder / "dataset", given.folder / "base"

    heading("Tables III and IV: the corpus")
    if not given.corpus:
        run("annotate", "fetch", "tom-bpd", "--to", folder)
    prepare(given.corpus or folder / "ToM_BPD.json", folder)
    run("exports", "experience", base, "-w", folder / "workspace")

    asked = ["--model", given.model, *infer_options(given)]
    experience = ["--experience", base, "--summaries", "model"]
    scored = [dataset, *asked, *experience, "--runs", given.runs]
    if given.judge:
        scored += ["--judge", given.judge]
    if given.judge_base_url:
        scored += ["--judge-base-url", given.judge_base_url]

    heading("Tables V and IX: every method's accuracy and time")
    codes = [run("infer", "eval", "persuasion", *scored, "--method", "all", may_fail=True)]

    heading("Figures 5 and 6, Tables VI and VII: the blend, the base's size and the summaries")
    over = ["--over", "alpha,beta,size,summaries"]
    codes.append(run("infer", "sweep", *scored, *over, may_fail=True))

    heading("Table VIII and Figure 7: the responses that people compare")
    for agent, knowledge in {"ttbys": experience, "plain": [], "cot": []}.items():
        replay = ["--replay", dataset, "--agent", agent, "--out", folder / f"{agent}.jsonl"]
        codes.append(run("infer", "chat", "persuasion", *replay, *asked, *knowledge, may_fail=True))
    print("\nTable VIII needs judges. docs/ttbys-paper.md says how to send them these responses.")
    return max(codes)


if __name__ == "__main__":
    sys.exit(main())
