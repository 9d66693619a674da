"""What an export may hold of a workspace's dialogues, authors and rounds.

An export writes only what it gets from here, so whatever is not listed stays behind.
"""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any

from annotate.corpora.catalogue import CATALOGUE
from annotate.corpora.corpus import unnamed
from annotate.corpora.reading import EXPORT, ONE_DIALOGUE
from annotate.privacy.detect import STOPPING_KINDS, details_in
from annotate.privacy.person_names import NameMasker
from annotate.privacy.pseudonyms import SharedNames, annotator_numbers, numbered
from annotate.privacy.speakers import (
    SPEAKER,
    has_named_speakers,
    number_names_in,
    with_numbered_speakers,
)
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import dialogue_ids, get_dialogue
from annotate.workspace.imported_files import corpora_in_layout, corpus_credits
from annotate.workspace.labels import Author, authors
from annotate.workspace.privacy import PublishedColumns, published_columns, unnamed_corpora
from schemas.dialogue import Dialogue
from schemas.fields import Link
from schemas.hashing import digest
from schemas.labels import Label

_DEFAULT_ROUNDS = ("correction", "rating", "adjudication")
_NUMBERED_AUTHOR = re.compile(r"(?:import:|file-)(?:annotator-\d+|consensus|lead:set)")


class Outgoing:
    """A filter that converts dialogues, ids, authors and rounds to their publishable form.

    It replaces people's names by numbers, and drops the columns that the lead did not publish.
    """

    def __init__(self, workspace: Workspace, columns: PublishedColumns | None = None) -> None:
        """Prepare to publish `columns`, by default the columns that the workspace remembers."""
        self._workspace = workspace
        self.authors = authors(workspace)
        self.columns = published_columns(workspace) if columns is None else columns
        self.columns_out: set[str] = set()
        """The names of the table columns that were kept in the dialogues converted so far."""
        self.columns_behind: set[str] = set()
        """The names of the table columns that were dropped from the dialogues converted so far."""
        people = [one for one in self.authors.values() if one.kind == "annotator"]
        self._names = annotator_numbers(people)
        real = (one.name for one in people if one.origin != "model")
        self._annotators = NameMasker(dict.fromkeys(real, ""))
        self._unnamed = unnamed_corpora(workspace)
        self._named_by_files = corpora_in_layout(workspace, ONE_DIALOGUE)
        self._public = {name for name, one in corpus_credits(workspace).items() if one.public}
        files = [one for one in self.authors.values() if _may_be_named_after_a_file(one)]
        for kind, word in (("import", "import:imported"), ("run", "file")):
            self._names |= numbered((one.name for one in files if one.kind == kind), word)

    def dialogue(self, dialogue: Dialogue) -> Dialogue:
        """Return a dialogue as it may be published: speakers numbered, no times, chosen columns."""
        present = set(dialogue.meta)
        if has_named_speakers(dialogue):
            present.add(SPEAKER)
        wanted = {name for name in present if self.columns.holds(name, dialogue.corpus)}
        self.columns_out |= wanted
        self.columns_behind |= present - wanted
        if SPEAKER not in wanted:
            dialogue = with_numbered_speakers(dialogue)
        return dialogue.replace(
            id=self.dialogue_id(dialogue.id),
            twin_group=dialogue.twin_group and self.dialogue_id(dialogue.twin_group),
            utterances=[one.model_copy(update={"time": ""}) for one in dialogue.utterances],
            meta={name: text for name, text in dialogue.meta.items() if name in wanted},
        )

    def label(self, label: Label, stored: Dialogue) -> Label:
        """Return a label in which the speakers' names, where it quotes them, are replaced by
        numbers, and whose links quote nothing that the dialogue no longer has.
        """
        if SPEAKER in stored.meta:
            values, as_given = self.values(label.values, stored), self.values(label.stored, stored)
            label = replace(label, values=values, stored=as_given)
        versions = self._workspace.schemes.versions(stored.scheme)
        if not any(isinstance(field, Link) for scheme in versions.all for field in scheme.fields):
            return label
        renamed = SPEAKER in stored.meta and not self.columns.holds(SPEAKER, stored.corpus)
        shown = with_numbered_speakers(stored) if renamed else stored
        return replace(
            label,
            values=versions.newest.with_found_quotes(shown, label.values),
            stored=versions.all[label.version - 1].with_found_quotes(shown, label.stored),
        )

    def values(self, value: Any, stored: Dialogue) -> Any:
        """Return a JSON value in which the names of the dialogue's speakers are replaced by
        numbers.
        """
        if SPEAKER not in stored.meta or self.columns.holds(SPEAKER, stored.corpus):
            return value
        if isinstance(value, dict):
            return {key: self.values(one, stored) for key, one in value.items()}
        if isinstance(value, list):
            return [self.values(one, stored) for one in value]
        return number_names_in(value, stored) if isinstance(value, str) else value

    def dialogue_id(self, stored: str) -> str:
        """Return the id under which a dialogue is published.

        It is the stored id, so that rows join with the lead's tables. Only a part that is personal,
        such as an e-mail address, an annotator's name or a file's name, becomes a code.
        """
        corpus, _, own = stored.partition("/")
        if corpus in self._named_by_files or _is_personal_detail(own):
            # The words are part of the hash, so that trying every telephone number finds none.
            own = self._code_of(stored)
        return f"{self.corpus(corpus)}/{own}"

    def stored_id(self, exported: str) -> str:
        """Return the workspace's own id for one that an export or a review sheet shows."""
        return self._changed_ids.get(exported, exported)

    def corpus(self, name: str) -> str:
        """Return a corpus's published name: its own, or a code if named after an annotator."""
        is_personal = name in self._unnamed or self._annotators.finds(name)
        return unnamed(name) if is_personal and name not in self._public else name

    def recorded_name(self, author: int) -> str:
        """Return an author's name in a dataset's record: a pseudonym for a person or a file."""
        return self._names.get(name := self.authors[author].name, name)

    def name(self, author: int) -> str:
        return self.recorded_name(author).removeprefix("import:")

    def source(self, author: int) -> str:
        """Return an author's `source` in rows: `people:NAME`, `model:NAME` or `unknown:NAME`."""
        return f"{self.authors[author].origin}:{self.name(author)}"

    def round(self, name: str) -> str:
        """Return a round's published name: `round-N`, unless it has a default name such as
        `rating`.
        """
        return name if name in _DEFAULT_ROUNDS else self._shared_names.round(name)

    def _code_of(self, stored: str) -> str:
        return digest([stored, get_dialogue(self._workspace, stored).utterances[0].text])

    @cached_property
    def _shared_names(self) -> SharedNames:
        return SharedNames(self._workspace)

    @cached_property
    def _changed_ids(self) -> dict[str, str]:
        shown = {self.dialogue_id(name): name for name in dialogue_ids(self._workspace)}
        return {exported: name for exported, name in shown.items() if exported != name}


def _is_personal_detail(source_id: str) -> bool:
    """Tell whether a dialogue's id holds an e-mail address, a telephone number or the like.

    Digits among small letters, as in a hash, do not count.
    """
    if "@" not in source_id and re.search("[a-z]", source_id):
        return False
    return any(detail.kind in STOPPING_KINDS for detail in details_in(source_id))


def _may_be_named_after_a_file(author: Author) -> bool:
    """Tell whether an imported author's name may come from a file name, and so must be hidden.

    Harmless are a public corpus, its layout, and a model that the lead named with --author.
    """
    details = author.details
    if author.kind not in ("import", "run") or "layout" not in details:
        return False
    if details["layout"] in (*CATALOGUE, EXPORT) or _NUMBERED_AUTHOR.fullmatch(author.name):
        return False
    made_up = ("file-", "import:imported-", f"import:{details.get('corpus') or 'imported-'}")
    return author.origin != "model" or author.name.startswith(made_up)
