"""Numbers that stand for annotators, rounds and runs in whatever is made to be shared.

Nothing here searches a text for names. A name is looked up, and one that is unknown gets a
neutral word, so no typed name can slip through.
"""

import re
from collections.abc import Iterable
from pathlib import PurePath

from annotate.workspace.database import Workspace
from annotate.workspace.labels import Author, authors
from annotate.workspace.rounds import all_rounds, rounds_of_labels


def annotator_numbers(people: Iterable[Author]) -> dict[str, str]:
    """Map each annotator's name to a pseudonym such as `annotator-3`, the same in every export.

    People are numbered in the order in which they joined, so pass all of a workspace's. One who
    came in a published dataset keeps the number that they have there.
    """
    return numbered((author.name for author in people), "annotator")


def numbered(names: Iterable[str], word: str) -> dict[str, str]:
    """Map each name to `WORD-N`, in order. A name of that form keeps its number, if it is free."""
    numbers: dict[int, str] = {}
    highest = 0
    for name in names:
        had = re.fullmatch(rf"{word}-(\d{{1,9}})", name)
        number = int(had[1]) if had and int(had[1]) not in numbers else highest + 1
        numbers[number], highest = name, max(highest, number)
    return {name: f"{word}-{number}" for number, name in numbers.items()}


class SharedNames:
    """The neutral names, such as `round-2`, that shared files use for rounds, runs and models."""

    def __init__(self, workspace: Workspace) -> None:
        in_order = sorted(all_rounds(workspace), key=lambda one: one.id)
        rounds = dict.fromkeys([*(one.name for one in in_order), *rounds_of_labels(workspace)])
        # Those that came in a dataset go first, so that they keep their numbers.
        in_turn = sorted(rounds, key=lambda name: not re.fullmatch(r"round-\d+", name))
        self._rounds = numbered(in_turn, "round")
        runs = [author for author in authors(workspace).values() if author.kind != "annotator"]
        drafters = [author for author in runs if author.origin != "people"]
        self._runs = {run.name: f"run-{number}" for number, run in enumerate(drafters, 1)}
        # Only a run that was made here has a model's name. An import's may be its file's.
        made_here = (run for run in runs if "learned_from" in run.details)
        self._models = {str(run.details.get("model")) for run in made_here}

    def round(self, name: str) -> str:
        return self._rounds.get(name, "imported labels")

    def run(self, name: str) -> str:
        return self._runs.get(name, "another run")

    def model(self, name: str) -> str:
        """Return a model's name without its folder or account, or a neutral phrase if imported."""
        return PurePath(name).name if name in self._models else "an imported model"
