"""The in-process engine and the training loop on a GPU, with a random model of Qwen3-8B's shape.

    python -m benchmarks.gpu [--toy]

It checks the engine against `generate`, recovery from running out of memory and a few training
steps. It then times option probabilities and the support chain against a plain loop, which takes
one prompt at a time. It downloads nothing, and needs 40 GB of GPU memory and 17 GB of disk.
It exits with 1 if a check fails, or if a ratio on a GPU is below 10. `--toy` runs on any CPU.
"""

import argparse
import asyncio
import gc
import random
import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median

import torch
import transformers

from annotate.llm.local.chat import prompt_tokens
from annotate.llm.local.engine import Engine, release_memory
from annotate.llm.local.kernels import without_cudnn
from annotate.llm.local.packed_prompts import has_flash
from annotate.llm.local.weights import find_weights, load_weights, pick_device
from annotate.llm.protocol import Reply, Request
from benchmarks import made_up
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.persuasion.asker import Asker
from infer.persuasion.labels import DESIRES
from infer.session import Session
from infer.support.adapter.examples import make_examples
from infer.support.adapter.settings import TrainingSettings
from infer.support.adapter.trainer import fit
from infer.support.methods import MENTOS
from infer.support.reasoner import infer_kinds

AIM = 10
NEW_TOKENS = 16


@dataclass(frozen=True)
class Size:
    """The scale of the benchmark: the model's shape, and how many turns are timed."""

    shape: dict[str, int]
    options: int
    """The number of turns in one timing of option probabilities. ToM-BPD's test split has 399."""
    chains: int
    plain_chains: int
    """How many of the support turns the plain loop is timed on, since it takes seconds for each."""
    repeats: int


FULL, TOY = Size(made_up.QWEN3_8B, 400, 256, 4, 3), Size(made_up.TOY, 8, 2, 1, 1)


class Report:
    def __init__(self):
        self.failed = False

    def check(self, passed, text):
        self.failed |= not passed
        print(f"{'ok  ' if passed else 'FAIL'} {text}", flush=True)


def load(folder):
    """Free unused memory, and load a fresh copy of the model and its tokenizer."""
    gc.collect()
    release_memory()
    return load_weights(find_weights(str(folder)))


def generate(model, prompt, tokens, **more):
    asked = torch.tensor([prompt], device=model.device)
    exact = {"min_new_tokens": tokens, "max_new_tokens": tokens, "do_sample": False}
    return model.generate(asked, attention_mask=torch.ones_like(asked), **exact, **more)


def belief_requests(count):
    texts, belief = Guidelines(), MENTOS.steps[0]
    return [
        Request(MENTOS.messages(texts, belief, turn, {}), max_tokens=NEW_TOKENS)
        for turn in made_up.support_turns(count, seed=0)
    ]


def answer(engine, requests):
    return engine.answer(requests, engine.prompts([engine.text(one) for one in requests]))


def distance(ours, theirs):
    """Return the largest difference between two sets of logits at any token, relative to size."""
    return ((ours - theirs).norm(dim=-1) / theirs.norm(dim=-1)).max().item()


@torch.inference_mode()
def check_engine(report, folder, stock, tokenizer):
    """Check that tomkit's engine gives the same logits and texts as transformers' `generate`.

    In half precision a near tie may fall either way, so only the logits must agree.
    """
    requests = belief_requests(24)[::3]
    prompts = [tuple(prompt_tokens(tokenizer, one.messages)) for one in requests]
    more = {"output_logits": True, "return_dict_in_generate": True}
    with without_cudnn():
        made = [generate(stock, prompt, NEW_TOKENS, **more) for prompt in prompts]
    tokens = torch.stack([one.sequences[0, -NEW_TOKENS:] for one in made])
    theirs = torch.stack([torch.cat(one.logits) for one in made])

    engine = Engine(*load(folder))
    engine.forward.next_logits(prompts[::2])  # So that some go on from stored states.
    rows, ours = engine.forward.start(prompts), []
    for column in tokens.T.tolist():
        ours.append(rows.logits)
        rows = engine.forward.step(rows, column)
    gap, unrelated = distance(torch.stack(ours, 1), theirs), distance(theirs.roll(1, 0), theirs)
    texts = tokenizer.batch_decode(tokens, skip_special_tokens=True)
    same = sum(r.text == text for r, text in zip(answer(engine, requests), texts, strict=True))
    exact = stock.dtype == torch.float32
    flash = has_flash(stock.device, stock.dtype, stock.config.head_dim)
    how = "with" if flash else "without"
    report.check(engine.forward.shares, f"Shared prefixes are read once, {how} flash attention.")
    report.check(
        gap < 1e-3 and same == len(texts) if exact else gap < unrelated / 10,
        f"Logits differ from generate's by at most {gap:.2%}, and another prompt's by "
        f"{unrelated:.0%}. {same} of {len(texts)} texts of {NEW_TOKENS} tokens are equal.",
    )


@contextmanager
def little_memory(model, size):
    """Make memory scarce inside this block, by filling all but 1 GiB of the GPU.

    The toy model is made to refuse large batches instead.
    """
    if size is FULL:
        release_memory()
        free = torch.cuda.mem_get_info(model.device)[0]
        _ballast = torch.empty(free - 2**30, dtype=torch.uint8, device=model.device)
        yield
        return

    def refuse(module, arguments, options):
        if len(options["input_ids"]) > 16:
            raise torch.OutOfMemoryError

    with model.register_forward_pre_hook(refuse, with_kwargs=True):
        yield


def check_recovery(report, size, folder):
    model, tokenizer = load(folder)
    engine, requests = Engine(model, tokenizer), belief_requests(32)
    before = engine.forward.most_tokens
    with little_memory(model, size):
        replies = answer(engine, requests)
    answered = sum(isinstance(reply, Reply) for reply in replies)
    report.check(
        answered == len(requests) and engine.forward.most_tokens < before,
        f"Short of memory, batches shrank from {before:,} to {engine.forward.most_tokens:,} "
        f"tokens, and {answered} of {len(requests)} requests were answered.",
    )


def check_training(report, folder, scratch, tokenizer):
    """Check that a short LoRA training lowers the loss, and that the engine gets the same loss."""
    settings, said = TrainingSettings(rate=1e-3, epochs=2), "The seeker wants to be heard."
    labelled = [(turn, {"belief": said}) for turn in made_up.support_turns(20, seed=1)]
    rows = make_examples(labelled, MENTOS, Guidelines(), tokenizer, settings.max_length).rows
    times = []
    fitted = fit(
        str(folder),
        rows[4:],
        rows[:4],
        settings,
        scratch / "adapter",
        micro_batch=None,
        save_memory=False,
        save_every=200,
        progress=lambda done, total: times.append(time.perf_counter()),
        say=lambda _: None,
    )
    before, *_, after = (entry["mean"] for entry in fitted.validation_loss)
    step = median(b - a for a, b in pairwise(times))

    losses = []
    with torch.inference_mode():
        forward = Engine(*load(fitted.best)).forward
        for row in rows[:4]:
            ids = tuple(row["input_ids"])
            ends = range(len(ids) - row["answer"], len(ids))
            logits = forward.next_logits([ids[:end] for end in ends]).cpu()
            losses.append(torch.nn.functional.cross_entropy(logits, torch.tensor(ids[ends[0] :])))
    served = fmean(losses)
    report.check(
        after < before and abs(served - after) < (before - after) / 10,
        f"{fitted.steps} training steps on {fitted.device}, {step:.2f} s each, took the validation "
        f"loss from {before:.3f} to {after:.3f}. In the engine the adapter gives {served:.3f}.",
    )


def timed(work):
    """Call `work`, and return its result and the seconds it took.

    `work` must read its result back from the GPU, so that the GPU has finished.
    """
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def faster_attention(work, trial):
    """Time `work` with or without cuDNN's attention, whichever is faster on `trial`."""
    seconds = {}
    for position, context in enumerate((nullcontext, without_cudnn)):
        with context():
            trial(position)
            seconds[context] = timed(lambda position=position: trial(position + 2))[1]
    with min(seconds, key=seconds.get)():
        return timed(work)


async def together(calls):
    return await asyncio.gather(*calls)


@torch.inference_mode()
def time_options(size, run, asker, stock, tokenizer):
    """Time option probabilities on TTBYS's desire prompts, in tomkit and in a plain loop.

    Each repeat has new dialogues, and starts with no cached prefix.
    """
    letters = [tokenizer.convert_tokens_to_ids([one, f"Ġ{one}"]) for one in DESIRES]
    letters = [[number for number in pair if number is not None] for pair in letters]

    def requests(count, seed):
        turns = made_up.persuasion_turns(count, seed)
        return [asker.request("infer_desire", t.context | {"letters": DESIRES}) for t in turns]

    def plain(asked):
        found = []
        for request in asked:
            prompt = torch.tensor([prompt_tokens(tokenizer, request.messages)], device=stock.device)
            logits = stock(prompt, logits_to_keep=1, use_cache=False).logits[0, -1].float()
            found.append(torch.stack([logits[n].logsumexp(0) for n in letters]).softmax(0).tolist())
        return found

    def ours(asked):
        weighed = run(together(asker.weigh(request, list(DESIRES)) for request in asked))
        return [list(one.probabilities.values()) for one in weighed]

    forward, timings, gaps = asker.model.backend.load().forward, [], []
    ours(requests(size.options // 4, "warm"))
    for seed in range(size.repeats):
        asked = requests(size.options, seed)
        forward.prefixes.clear()
        forward.tokens_read = 0
        mine, fast = timed(lambda asked=asked: ours(asked))
        theirs, slow = faster_attention(
            lambda asked=asked: plain(asked),
            lambda n, seed=seed: plain(requests(size.options // 40 + 1, f"{seed} {n}")),
        )
        timings.append((slow / len(asked), fast / len(asked)))
        gaps.append((torch.tensor(mine) - torch.tensor(theirs)).abs().max().item())
    length = fmean(len(prompt_tokens(tokenizer, request.messages)) for request in asked)
    return (
        timings,
        max(gaps),
        (
            f"Options, {len(asked)} turns of {length:.0f} tokens, of which "
            f"{forward.tokens_read / len(asked):.0f} are not shared"
        ),
    )


@torch.inference_mode()
def time_chain(size, run, asker, stock, tokenizer):
    """Time the inference of the three support states, in tomkit and in a plain loop.

    The loop gets the same prompts, and writes as many tokens.
    """
    model, session = asker.model, Session(asker.access)
    calls, complete = {}, model.backend.complete

    async def recorded(request):
        reply = await complete(request)
        call = request.messages, reply.usage["completion_tokens"]
        calls.setdefault(asyncio.current_task().get_name(), []).append(call)
        return reply

    def ours(count, seed):
        calls.clear()
        turns = made_up.support_turns(count, seed)
        run(
            together(
                infer_kinds(session, MENTOS, model, asker.name, turn, asker.guidelines)
                for turn in turns
            )
        )

    def plain(chains):
        for messages, tokens in (call for chain in chains for call in chain):
            generate(stock, prompt_tokens(tokenizer, messages), tokens).tolist()

    model.backend.complete = recorded
    ours(1, "warm")
    fast = timed(lambda: ours(size.chains, 2))[1]
    sample = random.Random(0).sample(list(calls.values()), size.plain_chains)
    slow = faster_attention(
        lambda: plain(sample), lambda n: generate(stock, range(100 * n + 300), 8).tolist()
    )[1]
    written = fmean(sum(tokens for _, tokens in chain) for chain in calls.values())
    return [(slow / len(sample), fast / size.chains)], (
        f"Support chain, {size.chains} turns of {written:.0f} written tokens "
        f"({len(sample)} for the loop)"
    )


def time_both(report, size, folder, scratch, stock, tokenizer):
    """Time option probabilities and the support states, and report tomkit's speed-up on each.

    tomkit's time includes tokenising, queueing, batching and the reply cache.
    """
    access, name = ModelAccess(scratch), f"hf:{folder}"
    gc.collect()
    release_memory()
    with asyncio.Runner() as runner:
        opening = access.open(name)
        asker = Asker(runner.run(opening.__aenter__()), name, access, Guidelines())
        timings, gap, title = time_options(size, runner.run, asker, stock, tokenizer)
        close = gap < (1e-4 if stock.dtype == torch.float32 else 0.1)
        report.check(close, f"Option probabilities differ from the loop's by at most {gap:.2g}.")
        results = [(timings, title), time_chain(size, runner.run, asker, stock, tokenizer)]
        runner.run(opening.__aexit__(None, None, None))
    for timings, title in results:
        ratios = [slow / fast for slow, fast in timings]
        slow, fast = (1000 * median(side) for side in zip(*timings, strict=True))
        text = (
            f"{title}: {slow:.1f} ms a turn in the loop, {fast:.1f} in tomkit; "
            f"{', '.join(f'{ratio:.1f}' for ratio in ratios)} times as fast."
        )
        if size is TOY:
            print(f"     {text}")
        else:
            report.check(median(ratios) >= AIM, f"{text} The aim is {AIM}.")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--toy", action="store_true", help="two small layers, and a few turns")
    size = TOY if parser.parse_args(arguments).toy else FULL
    device, dtype = pick_device()
    if size is FULL and not device.startswith("cuda"):
        parser.error(f"the full size needs a CUDA GPU, and the device is {device}. Add --toy.")
    card = torch.cuda.get_device_name(device) if device.startswith("cuda") else device
    print(f"{card}, {dtype}, torch {torch.__version__}, transformers {transformers.__version__}")
    transformers.logging.disable_progress_bar()
    report, start = Report(), time.perf_counter()
    with tempfile.TemporaryDirectory() as name:
        scratch, folder = Path(name), Path(name, "model")
        made_up.save_model(folder, size.shape, device, dtype)
        stock, tokenizer = load(folder)
        check_engine(report, folder, stock, tokenizer)
        check_recovery(report, size, folder)
        time_both(report, size, folder, scratch, stock, tokenizer)
        del stock
        gc.collect()
        check_training(report, folder, scratch, tokenizer)
    print(f"It took {time.perf_counter() - start:.0f} s.")
    return int(report.failed)


if __name__ == "__main__":
    sys.exit(main())
