"""Finding the experiences that are most like a turn, by the cosine of sentence embeddings."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotate.llm.local.extra import require_infer_extra
from annotate.output.files import replacing
from exports.vectors import load_embedder
from infer.session import Progress, no_progress
from schemas.experience import Experience
from schemas.hashing import digest

Vectors = NDArray[np.float32]
Found = list[tuple[Experience, float]]
"""A list of retrieved experiences, each with its similarity to the query, the closest first."""
Folds = Sequence[int | None]
"""For each search query, the cross-validation fold to leave out of the results.

It is None for a query that is not itself from the experience base.
"""
_QUERIES_PER_BLOCK = 128
"""How many search queries are compared with the base in one matrix product."""


class Embedder:
    """A sentence-embedding model that remembers the vectors of the texts it has embedded."""

    def __init__(self, name: str, run_dir: Path) -> None:
        self.name = name
        self._folder = run_dir / "vectors"
        self._seen: dict[str, Vectors] = {}

    @cached_property
    def model(self) -> Any:
        require_infer_extra("sentence_transformers")
        import transformers

        transformers.logging.disable_progress_bar()
        model = load_embedder(self.name).eval()
        model.tokenizer.truncation_side = "left"  # Of a long history, the end matters most.
        return model

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a unit-length embedding for each text, as the rows of an array."""
        return self._embed(texts, self._seen, no_progress)

    def _embed(self, texts: Sequence[str], seen: dict[str, Vectors], progress: Progress) -> Vectors:
        # Texts of like length share a batch, and on a CPU it is small, since padding wastes time.
        new = sorted((text for text in dict.fromkeys(texts) if text not in seen), key=len)
        size = 8 if new and self.model.device.type == "cpu" else 128
        for start in range(0, len(new), size):
            batch = new[start : start + size]
            made = self.model.encode(
                batch, batch_size=size, normalize_embeddings=True, show_progress_bar=False
            )
            seen.update(zip(batch, made, strict=True))
            progress(start + len(batch), len(new))
        return np.array([seen[text] for text in texts], np.float32)

    def forget(self) -> None:
        """Clear the remembered embeddings, so that one method's timing gains nothing from
        another's.
        """
        self._seen.clear()

    def embed_once(self, texts: Sequence[str], progress: Progress = no_progress) -> Vectors:
        """Return the texts' embeddings, saving them in the run folder for later runs to reuse.

        A vector's last digits depend on its batch. These vectors are therefore never shared with
        `embed`, or a first run would differ from one that reads them back.
        """
        path = self._folder / f"{digest([self.name, list(texts)], 32)}.npy"
        if not path.exists():
            vectors = self._embed(texts, {}, progress)
            with replacing(path) as partial, partial.open("wb") as file:
                np.save(file, vectors)
        stored: Vectors = np.load(path)
        return stored


class Index:
    """An exact nearest-neighbour search over the embeddings of the experience base."""

    def __init__(
        self,
        experiences: Sequence[Experience],
        folds: Sequence[int],
        keys: Vectors,
        beliefs: Vectors,
    ) -> None:
        self._experiences, self._keys, self._beliefs = experiences, keys, beliefs
        self._folds = np.array(folds)
        self._desires = np.array([np.nan if e.desire is None else e.desire for e in experiences])
        self._has_belief = np.array([bool(e.belief) for e in experiences])
        self._has_strategy = np.array([bool(e.next_strategy) for e in experiences])
        self._last: tuple[bytes, Vectors] = (b"", keys[:0, 0])

    def for_desire(self, keys: Vectors, count: int, folds: Folds) -> list[Found]:
        """Return, for each query, the most similar experiences that have a desire label."""
        usable = ~np.isnan(self._desires)
        return [
            self._closest(similarities, usable, count, fold)
            for similarities, fold in zip(self._similarities(keys), folds, strict=True)
        ]

    def for_belief(
        self, keys: Vectors, desires: Sequence[int], count: int, folds: Folds
    ) -> list[Found]:
        """Return, for each query, the most similar experiences that have a belief and the same
        desire.
        """
        return [
            self._closest(similarities, self._has_belief & (self._desires == desire), count, fold)
            for similarities, desire, fold in zip(
                self._similarities(keys), desires, folds, strict=True
            )
        ]

    def for_reply(
        self, replies: Vectors, desires: Sequence[int], count: int, folds: Folds
    ) -> list[Found]:
        """Return, for each persuadee's reply, the experiences with the same desire whose beliefs
        are most like it.
        """
        return [
            self._closest(similarities, self._has_belief & (self._desires == desire), count, fold)
            for similarities, desire, fold in zip(
                _products(replies, self._beliefs), desires, folds, strict=True
            )
        ]

    def for_strategy(
        self, keys: Vectors, beliefs: Vectors, count: int, folds: Folds
    ) -> list[Found]:
        """Return, for each query, the experiences with a next strategy that are most similar.

        Similarity is the mean of the summary's and the belief's.
        """
        both = zip(self._similarities(keys), _products(beliefs, self._beliefs), folds, strict=True)
        return [
            self._closest((key + belief * self._has_belief) / 2, self._has_strategy, count, fold)
            for key, belief, fold in both
        ]

    def _similarities(self, keys: Vectors) -> Iterable[Vectors]:
        """Return each query's cosine similarity to every experience.

        A single query's result is remembered, because a chat searches three times in a row with it.
        """
        if len(keys) != 1:
            return _products(keys, self._keys)
        if self._last[0] != keys.tobytes():
            self._last = keys.tobytes(), next(_products(keys, self._keys))
        return [self._last[1]]

    def _closest(
        self, similarities: NDArray[Any], usable: NDArray[np.bool_], count: int, fold: int | None
    ) -> Found:
        """Return the `count` most similar usable experiences outside a fold, the closest first."""
        rows = np.flatnonzero(usable if fold is None else usable & (self._folds != fold))
        # Equal texts must tie exactly, so that the earlier row wins on every machine.
        scores = similarities[rows].round(5)
        if len(rows) > count:
            close = scores >= np.partition(scores, -count)[-count]
            rows, scores = rows[close], scores[close]
        order = np.argsort(-scores, kind="stable")[:count]
        return [
            (self._experiences[rows[position]], round(float(scores[position]), 5))
            for position in order
        ]


def _products(queries: Vectors, rows: Vectors) -> Iterator[Vectors]:
    """Yield each query's dot products with all rows.

    Queries are taken in blocks, because reading a large base takes longer than multiplying.
    """
    for start in range(0, len(queries), _QUERIES_PER_BLOCK):
        block = queries[start : start + _QUERIES_PER_BLOCK]
        # einsum starts none of the BLAS threads, whose spinning would slow the next embedding.
        yield from block @ rows.T if len(block) > 1 else [np.einsum("ij,j->i", rows, block[0])]
