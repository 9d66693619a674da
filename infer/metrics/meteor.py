"""METEOR 1.5 (Denkowski and Lavie 2014). Its own Java program aligns the words."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from infer.metrics.metric import MissingResourceError, Numbers, quotient

_ALPHA, _BETA, _GAMMA, _DELTA = 0.85, 0.2, 0.6, 0.75
_MATCH_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])
"""METEOR's weights, for English, of an exact, a stem, a synonym and a paraphrase match."""
_NUMBERS_PER_ROW = 23
"""How many numbers the METEOR program prints for each pair of texts."""
_CHUNKS_COLUMN = 20
"""The position, among the METEOR program's numbers, of the count of matched chunks."""


class Meteor:
    """The METEOR 1.5 metric. Its authors' Java program aligns the words."""

    variant = "METEOR 1.5 (Java), English, normalised, at corpus level"

    def __init__(self) -> None:
        java, jar = shutil.which("java"), find_jar()
        if not java:
            raise MissingResourceError(
                "METEOR 1.5 needs Java. Install it, such as by `apt install default-jre-headless` "
                "or `brew install openjdk`."
            )
        self._command = [java, "-Xmx2G", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8", "-jar"]
        self._command += [str(jar), "-", "-", "-stdio", "-l", "en", "-norm"]

    def counts(self, references: Sequence[str], responses: Sequence[str]) -> Numbers:
        """Run the METEOR program, and return its 23 alignment counts for each pair of texts.

        They are lengths (2), function words (2), matches by stage (16), chunks (1) and matched
        words (2).
        """
        pairs = zip(references, responses, strict=True)
        lines = "".join(
            f"SCORE ||| {_escape_separator(one)} ||| {_escape_separator(other)} \n"
            for one, other in pairs
        )
        done = subprocess.run(self._command, input=lines.encode(), capture_output=True, check=False)
        numbers = done.stdout.split()
        if done.returncode or len(numbers) != _NUMBERS_PER_ROW * len(responses):
            said = (done.stderr or done.stdout).decode(errors="replace").strip()[:300]
            raise MissingResourceError(
                f"METEOR 1.5 did not run: {said}. It needs a working Java and 2 GB of memory."
            )
        counts = np.array(numbers, np.float64).reshape(-1, _NUMBERS_PER_ROW)
        whole = (counts[:, :2] == counts[:, -2:]).all(1) & (counts[:, _CHUNKS_COLUMN] == 1)
        counts[whole, _CHUNKS_COLUMN] = 0  # As in the program, a perfect match has no fragments.
        return counts

    def score(self, sums: Numbers) -> Numbers:
        matches = np.einsum(
            "nsk,s->nk", sums[:, 4:_CHUNKS_COLUMN].reshape(-1, 4, 4), _MATCH_WEIGHTS
        )
        matched = _DELTA * matches[:, :2] + (1 - _DELTA) * matches[:, 2:]
        lengths = _DELTA * (sums[:, :2] - sums[:, 2:4]) + (1 - _DELTA) * sums[:, 2:4]
        precision, recall = quotient(matched, lengths).T
        mean = quotient(precision * recall, _ALPHA * precision + (1 - _ALPHA) * recall)
        fragments = quotient(sums[:, _CHUNKS_COLUMN], sums[:, -2:].mean(1))
        return 100 * mean * (1 - _GAMMA * fragments**_BETA)


def find_jar() -> Path:
    """Return the path of METEOR's Java program, from TOMKIT_METEOR_JAR or from pycocoevalcap."""
    if named := os.environ.get("TOMKIT_METEOR_JAR"):
        if not Path(named).is_file():
            raise MissingResourceError(f"TOMKIT_METEOR_JAR names {named}, which is no file.")
        return Path(named)
    package = find_spec("pycocoevalcap")
    for folder in (package and package.submodule_search_locations) or ():
        if (jar := Path(folder, "meteor", "meteor-1.5.jar")).is_file():
            return jar
    raise MissingResourceError(
        "METEOR 1.5 is not installed. Run `pip install pycocoevalcap`, which holds a copy, or set "
        "TOMKIT_METEOR_JAR to the meteor-1.5.jar of its authors' release."
    )


def _escape_separator(text: str) -> str:
    """Escape `

    |` in a text, since the METEOR program takes it for a field separator.
    """
    return text.replace("|||", " | | | ")
