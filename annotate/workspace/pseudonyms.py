"""Annotators' numbers, the same in a report and in a dataset."""

from collections.abc import Collection

from annotate.person_names import NameMasker
from annotate.privacy.pseudonyms import annotator_numbers
from annotate.workspace.labels import Author


class Pseudonyms:
    """Annotators are numbered in the order in which they joined, so their names are stable.

    One who came in a published dataset keeps the number that they have there.
    """

    def __init__(self, people: Collection[Author]) -> None:
        self.by_name = annotator_numbers(people)
        real = (author.name for author in people if author.origin != "model")
        self._masker = NameMasker({name: self.by_name[name] for name in real})

    def unnamed(self, text: str) -> str:
        """A comment, or the name of a file or a round, with numbers for any part of a name."""
        return self._masker.mask(text)
