"""The in-process back end against a plain transformers loop, on the same weights and prompts.

    python benchmarks/local_models.py [--model ID] [--turns N] [--corpus FILE]

It uses the device that `hf:ID` would. It exits with 1 if the results differ or a ratio is below
the aim: 2 on the CPU and 10 on a GPU. In half precision a near tie may fall the other way, so
there the results need only be close.
"""

import argparse
import asyncio
import sys
import tempfile
import time
from pathlib import Path

import torch

from annotate.llm.local.chat import prompt_tokens
from annotate.llm.local.weights import find_weights, load_weights
from annotate.llm.options import option_in_token
from annotate.llm.protocol import Request
from annotate.pretag.taggers.requests import messages
from guidelines.builtin import PERSUASION
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.persuasion.labels import DESIRES
from infer.persuasion.situations import Situation, read_source

NEW_TOKENS = 24


def workload(corpus, turns):
    """TTBYS's own desire prompts, and a short request about each reply."""
    dialogues = [example.dialogue for example in read_source(corpus).examples]
    situations = [Situation.at(d, t.number) for d in dialogues for t in d.turns][:turns]
    texts = Guidelines()
    context = {"letters": DESIRES, "notes": (), "think": False}
    long = [
        Request(messages(*texts.prompt(PERSUASION, "infer_desire", **s.context, **context)))
        for s in situations
    ]
    short = [
        Request(
            ({"role": "user", "content": f"Reply to this: {s.dialogue.utterances[-1].text}"},),
            max_tokens=NEW_TOKENS,
            keep_cut=True,
        )
        for s in situations
    ]
    return long, short


def timed(work, on_cpu):
    """One thread's CPU time is fair on a busy machine. Otherwise only the wall clock is."""
    clock = time.process_time if on_cpu and torch.get_num_threads() == 1 else time.perf_counter
    start = clock()
    return work(), clock() - start


@torch.inference_mode()
def plain(name, long, short):
    model, tokenizer = load_weights(find_weights(name))
    on_cpu = model.device.type == "cpu"
    words = [option_in_token(tokenizer.decode([n])) for n in range(len(tokenizer))]
    variants = [[n for n, word in enumerate(words) if word == letter] for letter in DESIRES]

    def tokens(request):
        return torch.tensor([prompt_tokens(tokenizer, request.messages)], device=model.device)

    def weigh(request):
        logits = model(tokens(request), logits_to_keep=1, use_cache=False).logits
        chances = logits[0, -1].float().softmax(-1)
        mass = torch.stack([chances[numbers].sum() for numbers in variants])
        return (mass / mass.sum()).tolist()

    def write(request):
        prompt = tokens(request)
        greedy = {"do_sample": False, "repetition_penalty": 1.0, "max_new_tokens": NEW_TOKENS}
        made = model.generate(prompt, attention_mask=torch.ones_like(prompt), **greedy)
        return tokenizer.decode(made[0, prompt.shape[1] :], skip_special_tokens=True).strip()

    weigh(long[0])
    lengths = [sum(tokens(r).shape[1] for r in some) // len(some) for some in (long, short)]
    print(f"{name} on {model.device}, {model.dtype}, {torch.get_num_threads()} threads")
    print(f"{len(long)} prompts of {lengths[0]} tokens for options, of {lengths[1]} to go on from")
    return (
        timed(lambda: [weigh(request) for request in long], on_cpu),
        timed(lambda: [write(request) for request in short], on_cpu),
        on_cpu,
    )


def ours(name, long, short, on_cpu):
    """Through the whole path: the reply cache, the queue and the batches."""

    async def together(calls):
        return await asyncio.gather(*calls)

    async def weigh(request):
        return list((await model.probabilities(request, list(DESIRES))).probabilities.values())

    with tempfile.TemporaryDirectory() as folder, asyncio.Runner() as runner:
        opening = ModelAccess(Path(folder)).open(f"hf:{name}")
        model = runner.run(opening.__aenter__())
        runner.run(weigh(Request(messages("Warm up.", "A, B or C?"))))
        results = (
            timed(lambda: runner.run(together(map(weigh, long))), on_cpu),
            timed(lambda: runner.run(together(map(model.draw, short))), on_cpu),
        )
        runner.run(opening.__aexit__(None, None, None))
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--turns", type=int, default=32)
    parser.add_argument("--corpus", default=Path(__file__).parents[1] / "examples/persuasion.csv")
    given = parser.parse_args()
    long, short = workload(given.corpus, given.turns)
    *theirs, on_cpu = plain(given.model, long, short)
    mine = ours(given.model, long, short, on_cpu)
    gap = (torch.tensor(theirs[0][0]) - torch.tensor(mine[0][0])).abs().max().item()
    same = sum(a == b for a, b in zip(theirs[1][0], mine[1][0], strict=True))
    good = gap < 1e-4 and same == len(short) if on_cpu else gap < 0.1 and same >= len(short) / 2
    for title, (_, slow), (_, fast) in zip(("options", "generation"), theirs, mine, strict=True):
        print(f"{title}: plain {slow:.1f} s, tomkit {fast:.1f} s, {slow / fast:.1f} times as fast")
        good &= slow / fast >= (2 if on_cpu else 10)
    print(f"Probabilities differ by at most {gap:.1e}; {same} of {len(short)} texts are equal.")
    return 0 if good else 1


if __name__ == "__main__":
    sys.exit(main())
