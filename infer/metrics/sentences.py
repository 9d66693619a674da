"""C_S: the cosine of two sentence embeddings."""

from collections.abc import Sequence

import numpy as np

from annotate.llm.local.extra import require_infer_extra
from exports.vectors import load_embedder
from infer.metrics.metric import MeanOfRows, Numbers, with_ones

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


class SentenceCosine(MeanOfRows):
    """The C_S metric: the mean cosine between a response's and its reference's embeddings."""

    variant = f"mean cosine of sentence embeddings from {EMBEDDER}"

    def __init__(self) -> None:
        require_infer_extra("sentence_transformers")
        import transformers

        transformers.logging.disable_progress_bar()
        self._model = load_embedder(EMBEDDER)

    def embed(self, texts: Sequence[str]) -> Numbers:
        """Return a unit-length sentence embedding for each text, and zeros for an empty text."""
        places = {text: position for position, text in enumerate(dict.fromkeys(texts))}
        found = self._model.encode(list(places), normalize_embeddings=True, show_progress_bar=False)
        found[[not text for text in places]] = 0
        return np.asarray(found)[[places[text] for text in texts]]

    def counts(self, references: Sequence[str], responses: Sequence[str]) -> Numbers:
        return with_ones(np.einsum("nd,nd->n", self.embed(references), self.embed(responses)))
