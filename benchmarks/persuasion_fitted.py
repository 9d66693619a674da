"""Cross-validate the fitted classifier's penalty on an experience base. No test turn is read.

python benchmarks/persuasion_fitted.py EXPERIENCE_DIR
"""

import sys
from statistics import mean

from infer.persuasion.classifier import Classifier, gold_labels
from infer.persuasion.experience_base import load_base
from infer.persuasion.labels import likeliest


def main(folder):
    base = load_base(folder)
    print("step      C     accuracy  Brier")
    for step, candidates in {"desire": (1, 3, 10, 30), "strategy": (0.1, 0.3, 1, 3)}.items():
        for inverse_penalty in candidates:
            shares = Classifier(base, step, inverse_penalty).shares(base.situations)
            golds = [gold_labels(gold, step) for gold in base.golds]
            pairs = [pair for pair in zip(shares, golds, strict=True) if pair[1]]
            accuracy = mean(likeliest(said) in gold for said, gold in pairs)
            brier = mean(
                sum((p - (label in gold) / len(gold)) ** 2 for label, p in said.items())
                for said, gold in pairs
            )
            print(f"{step:9} {inverse_penalty:<5} {accuracy:.3f}     {brier:.4f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
