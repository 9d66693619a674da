"""BLEU-4 (Papineni et al. 2002), from sacrebleu."""

from collections.abc import Sequence

import numpy as np

from annotate.llm.local.extra import require_infer_extra
from infer.metrics.metric import Numbers


class Bleu:
    """The corpus-level BLEU-4 metric, computed by sacrebleu."""

    variant = "corpus BLEU-4 (sacrebleu): one reference, whitespace tokens, case kept, unsmoothed"

    def __init__(self) -> None:
        require_infer_extra("sacrebleu")
        from sacrebleu.metrics.bleu import BLEU

        self._bleu = BLEU(tokenize="none", smooth_method="none", force=True)

    def counts(self, references: Sequence[str], responses: Sequence[str]) -> Numbers:
        """Return each row's two lengths, and its matching and total n-grams for n from 1 to 4."""
        pairs = zip(references, responses, strict=True)
        rows = (self._bleu.corpus_score([said], [[wanted]]) for wanted, said in pairs)
        return np.array([[r.sys_len, r.ref_len, *r.counts, *r.totals] for r in rows], np.float64)

    def score(self, sums: Numbers) -> Numbers:
        compute = self._bleu.compute_bleu
        return np.array(
            [
                compute(s[2:6], s[6:], s[0], s[1], smooth_method="none").score
                for s in sums.round().astype(int).tolist()
            ]
        )
