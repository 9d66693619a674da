"""The three-step chain against the paper's loop, which takes one turn and one state at a time.

    python -m benchmarks.support_chain DIALOGUES [--model ID_OR_ADAPTER] [--turns N] [--history N]

Both sides get the same weights, prompts and token limits, on the device that `hf:ID` would use.
The loop decodes freely, as the paper does, so give a trained adapter: an untrained model does not
keep to the form of the scores, and the two sides then do different work. It exits with 1 unless
the chain is faster on the CPU, or 10 times as fast on a GPU, and most of the answers are equal.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import torch

from annotate.llm.local.chat import prompt_tokens
from annotate.llm.local.weights import find_weights, load_weights, pick_device
from annotate.llm.model import json_object
from guidelines.builtin import EMOTION
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.session import Session
from infer.support.cases import Context, select_cases
from infer.support.methods import MENTOS
from infer.support.reasoner import SCORES_TOKENS, SENTENCE_TOKENS, reason


def loop(name: str, contexts: list[Context]) -> list[object]:
    """Infer the states as the paper's code does, generating for one turn and one state at
    a time.
    """
    model, tokenizer = load_weights(find_weights(name))
    guidelines, results = Guidelines(), []
    for context in contexts:
        known = {}
        for step in MENTOS.steps:
            asked = prompt_tokens(tokenizer, MENTOS.messages(guidelines, step, context, known))
            prompt = torch.tensor([asked], device=model.device)
            made = model.generate(
                prompt,
                attention_mask=torch.ones_like(prompt),
                do_sample=False,
                repetition_penalty=1.0,
                max_new_tokens=SCORES_TOKENS if step is EMOTION else SENTENCE_TOKENS,
            )
            text = " ".join(
                tokenizer.decode(made[0, len(asked) :], skip_special_tokens=True).split()
            )
            known[step.name] = scores(text) if step is EMOTION else text
        results.append(known)
    return results


def scores(text: str) -> dict[str, int | None]:
    try:
        return EMOTION.parse(json_object(text))
    except ValueError:
        return {}


def chain(name: str, contexts: list[Context]) -> list[object]:
    """Infer the states through tomkit's own path, with its reply cache, queue and batches."""
    with tempfile.TemporaryDirectory() as folder:
        session = Session(ModelAccess(Path(folder)))
        return list(reason(session, MENTOS, f"hf:{name}", contexts, Guidelines()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dialogues")
    parser.add_argument("--model", required=True)
    parser.add_argument("--turns", type=int, help="by default 8 on the CPU and 256 on a GPU")
    parser.add_argument("--history", type=int)
    given = parser.parse_args()
    device = pick_device()[0]
    on_cpu = device == "cpu"
    contexts = select_cases(given.dialogues).contexts[: given.turns or (8 if on_cpu else 256)]
    contexts = [context.recent(given.history) for context in contexts]
    # One thread's CPU time is fair on a busy machine. Otherwise only the wall clock is.
    clock = time.process_time if on_cpu and torch.get_num_threads() == 1 else time.perf_counter
    load_weights(find_weights(given.model))  # So that neither side pays for imports or a download.
    seconds, results = [], []
    for work in (loop, chain):
        start = clock()
        results.append(work(given.model, contexts))
        seconds.append(clock() - start)
        print(f"{work.__name__}: {seconds[-1]:.1f} s for {len(contexts)} turns", flush=True)
    ratio, same = seconds[0] / seconds[1], sum(a == b for a, b in zip(*results, strict=True))
    print(f"On {device}, the chain is {ratio:.1f} times as fast. Equal states in {same} turns.")
    return 0 if ratio > (1 if on_cpu else 10) and same >= len(contexts) / 2 else 1


if __name__ == "__main__":
    sys.exit(main())
