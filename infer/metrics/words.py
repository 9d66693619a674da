"""C_W (Mitchell and Lapata 2008) and Greedy matching (Rus and Lintean 2012), on word vectors."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from annotate.llm.local.extra import require_infer_extra
from infer.metrics.metric import MeanOfRows, Numbers, quotient, with_ones
from infer.metrics.vectors import GLOVE, find_vectors, read_vectors


class WordVectors:
    """The word vectors for the C_W and Greedy metrics, shared so that their file is read once."""

    def __init__(self, path: str | Path | None) -> None:
        require_infer_extra("nltk")
        self._path = find_vectors(path)
        name = GLOVE if self._path.suffix.casefold() == ".zip" else self._path.name
        self.variant = (
            f"vectors of {name}, NLTK tokens, case kept, unknown words as the mean vector"
        )
        self.known_share = 0.0
        self._tokens: dict[str, list[str]] = {}
        self._vectors: dict[str, Numbers] = {}

    def pairs(
        self, references: Sequence[str], responses: Sequence[str]
    ) -> Iterator[tuple[Numbers, Numbers] | None]:
        """Yield the token vectors of each reference and its response, or None if either
        is empty.
        """
        if not (texts := {*references, *responses}) <= self._tokens.keys():
            self._tokens = dict(zip(texts, tokenise(list(texts)), strict=True))
            used = [token for tokens in self._tokens.values() for token in tokens]
            found, mean = read_vectors(self._path, set(used))
            self._vectors = {token: found.get(token, mean) for token in used}
            self.known_share = sum(token in found for token in used) / max(len(used), 1)
        for pair in zip(references, responses, strict=True):
            one, other = (np.array([self._vectors[t] for t in self._tokens[text]]) for text in pair)
            yield (one, other) if len(one) and len(other) else None


class WordCosine(MeanOfRows):
    """The C_W metric: the cosine between the summed word vectors of a response and its
    reference.
    """

    def __init__(self, vectors: WordVectors) -> None:
        self._vectors = vectors
        self.variant = f"mean cosine of summed word vectors; {vectors.variant}"

    def counts(self, references: Sequence[str], responses: Sequence[str]) -> Numbers:
        pairs = self._vectors.pairs(references, responses)
        return with_ones([_unit(p[0].sum(0)) @ _unit(p[1].sum(0)) if p else 0 for p in pairs])


class Greedy(MeanOfRows):
    """The Greedy metric: the mean cosine of each token with its closest token in the other text."""

    def __init__(self, vectors: WordVectors) -> None:
        self._vectors = vectors
        self.variant = f"each token's best cosine, averaged in both directions; {vectors.variant}"

    def counts(self, references: Sequence[str], responses: Sequence[str]) -> Numbers:
        def match(one: Numbers, other: Numbers) -> float:
            cosines = _unit(one) @ _unit(other).T
            return float(cosines.max(0).mean() + cosines.max(1).mean()) / 2

        return with_ones(
            [match(*p) if p else 0 for p in self._vectors.pairs(references, responses)]
        )


def tokenise(texts: Sequence[str]) -> list[list[str]]:
    """Split each text into tokens as NLTK's `word_tokenize` does, without downloading its data."""
    from nltk.tokenize import NLTKWordTokenizer, PunktSentenceTokenizer

    sentences, words = PunktSentenceTokenizer(), NLTKWordTokenizer()
    return [[t for s in sentences.tokenize(text) for t in words.tokenize(s)] for text in texts]


def _unit(vectors: Numbers) -> Numbers:
    return quotient(vectors, np.linalg.norm(vectors, axis=-1, keepdims=True))
