"""The time that TTBYS spends on retrieval in a turn: two embeddings and three searches.

    python benchmarks/persuasion_retrieval.py DATASET EXPERIENCE_DIR [TURNS]

The aim is 25 ms. The base of 100,000 is the real one repeated, with noise on its vectors; an exact
search takes as long whatever the vectors are. The ratio is to embedding the base anew, as a
program with no stored vectors must; that is estimated from 64 summaries.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from annotate.pretag.taggers.summaries import summarize_by_rule
from infer.persuasion.experience_base import load_base
from infer.persuasion.experiment import load_experiment
from infer.persuasion.retrieval import Embedder, Index
from infer.persuasion.settings import Settings
from infer.persuasion.situations import read_source


def seconds(work):
    """Return the seconds that `work` takes: CPU time on one thread, and otherwise wall-clock time.

    CPU time is fair on a busy machine.
    """
    clock = time.process_time if torch.get_num_threads() == 1 else time.perf_counter
    start = clock()
    work()
    return clock() - start


def index_of(experiences, embedder, size):
    """Build a search index of `size` experiences by repeating real vectors with noise.

    The time of a search does not depend on the vectors' values.
    """
    real = embedder.embed([experience.summary for experience in experiences[:64]])
    noise = np.random.default_rng(0).standard_normal((2, size, real.shape[1]), np.float32)
    vectors = np.resize(real, noise.shape[1:]) + 0.02 * noise
    vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
    repeated = [experiences[position % len(experiences)] for position in range(size)]
    return Index(repeated, [0] * size, *vectors)


def retrieve(index, embedder, queries, together):
    """Run TTBYS's three searches for the queries, all together as in a run or singly as
    in a chat.
    """
    for turns in [queries] if together else [[query] for query in queries]:
        embedder.forget()
        (summaries, beliefs), folds = zip(*turns, strict=True), [None] * len(turns)
        keys = embedder.embed(summaries)
        index.for_desire(keys, 5, folds)
        index.for_belief(keys, [0] * len(turns), 5, folds)
        index.for_strategy(keys, embedder.embed(beliefs), 10, folds)


def main(dataset, experience, turns=100):
    experiences = load_base(experience).experiences
    test = load_experiment(read_source(dataset), experience)
    queries = [
        (summarize_by_rule(situation.dialogue)[situation.turn], gold.belief or "")
        for situation, gold in list(zip(test.situations, test.golds, strict=True))[: int(turns)]
    ]
    embedder = Embedder(Settings.embedder, Path(tempfile.gettempdir()))
    embedder.embed(["Warm up."])
    anew = seconds(lambda: embedder.embed([e.summary for e in experiences[:64]])) / 64
    print(f"{len(queries)} turns on {embedder.model.device}, {torch.get_num_threads()} threads")
    for size in (len(experiences), 100_000):
        index = index_of(experiences, embedder, size)
        for title, together in {"in a run": True, "one at a time": False}.items():
            each = seconds(lambda: retrieve(index, embedder, queries, together))  # noqa: B023
            each /= len(queries)
            print(
                f"{size:>7,} experiences, {title:13}: {1000 * each:5.1f} ms a turn, "
                f"{anew * size / each:,.0f} times as fast as embedding the base"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
