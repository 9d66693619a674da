"""How an export names who or what made a label. No annotator's address ever leaves."""

import re
from typing import Any

from annotate.workspace.database import Workspace
from annotate.workspace.labels import Author, authors


class Credit:
    """Annotators are numbered in the order in which they joined, so their names are stable."""

    def __init__(self, workspace: Workspace) -> None:
        self.authors = authors(workspace)
        people = [author for author in self.authors.values() if author.kind == "annotator"]
        self._pseudonyms = {a.name: f"annotator-{number}" for number, a in enumerate(people, 1)}
        addresses = sorted(
            (name for name in self._pseudonyms if "@" in name), key=len, reverse=True
        )
        self._addresses = re.compile("|".join(map(re.escape, addresses)) or "(?!)", re.IGNORECASE)

    def name(self, author: int) -> str:
        known = self.authors[author]
        return self._pseudonyms.get(known.name, known.name.removeprefix("import:"))

    def source(self, author: int) -> str:
        """`people:NAME`, `model:NAME` or `unknown:NAME`."""
        return f"{self.authors[author].origin}:{self.name(author)}"

    def author_of(self, source: str) -> Author:
        name = source.partition(":")[2]
        return next(author for author in self.authors.values() if self.name(author.id) == name)

    def scrub(self, value: Any) -> Any:
        """A JSON value with pseudonyms for any annotator's address that someone typed into it."""
        if isinstance(value, str) and "@" in value:
            return self._addresses.sub(
                lambda m: self._pseudonyms.get(m[0].casefold(), "annotator"), value
            )
        if isinstance(value, dict) and self._pseudonyms:
            return {key: self.scrub(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.scrub(item) for item in value]
        return value
