"""Recognising what holds dialogues by its content, and reading it."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from annotate.corpora import message_table, turn_table
from annotate.corpora.catalogue import CATALOGUE
from annotate.corpora.column_names import REQUIRED, Naming
from annotate.corpora.corpus import (
    EXTRA_KEY,
    Corpus,
    ReadDialogue,
    ReadLabels,
    Records,
    inner,
    unnamed,
)
from annotate.corpora.dialogue_rows import DialogueRows
from annotate.corpora.exported_dataset import PublishedDataset
from annotate.corpora.layouts import chats, convokit, esconv, extes, mentos, persuasivetom, tom_bpd
from annotate.corpora.notices import gravest_first
from annotate.corpora.public_content import corpus_of_blob, corpus_of_labels, corpus_of_words
from annotate.corpora.sources import ConvoKitSource, DatasetSource, open_source
from annotate.privacy.person_names import NameMasker
from schemas.errors import InputError


@dataclass(frozen=True)
class Layout:
    """A public corpus's JSON layout: a test for one record, and a reader for them all."""

    recognises: Callable[[dict[str, Any]], bool]
    read: Callable[[Corpus, Records], None]


LAYOUTS = {
    "persuasivetom": Layout(persuasivetom.recognises, persuasivetom.read),
    "tom-bpd": Layout(tom_bpd.recognises, tom_bpd.read),
    "esconv": Layout(esconv.recognises, esconv.read),
    "mentos": Layout(mentos.recognises, mentos.read),
    "extes": Layout(extes.recognises, extes.read),
}
TABLE, CHATS, EXPORT = "table", "messages", "tomkit-export"
ROWS, LABELS, REVIEW = "tomkit-rows", "labels", "tomkit-review"
DATASET, CONVOKIT = "tomkit-dataset", "convokit"
_RECORDS_TRIED = 100


@dataclass
class OpenCorpus:
    """A source that has been read through once, and whose dialogues can now be taken."""

    corpus: Corpus
    entries: Iterator[ReadDialogue] = field(default_factory=lambda: iter(()))
    """The corpus's notices are whole once these are all taken."""
    labels: DialogueRows | None = None
    """In place of entries: rows that belong to dialogues which the source does not hold."""
    dataset: PublishedDataset | None = None
    """In place of entries: a dataset that has its own schemes and authors."""
    scheme: str | None = None
    """That of its first dialogue."""

    def holds(self, scheme: str | None) -> bool:
        if self.dataset:
            return scheme in (None, *self.dataset.manifest.schemes)
        return bool(self.labels) or (self.scheme is not None and scheme in (None, self.scheme))


def read_corpus(
    file: Any,
    *,
    name: str | None = None,
    speakers: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    naming: Naming | None = None,
) -> Corpus:
    """Read the dialogues and labels in a file, folder or frame, or raise InputError.

    The corpus is named after its layout, and a user's own table after its file, unless `name`
    says otherwise. A table of one person's labels gets a code instead. `speakers` and `columns`
    map a table's own names to ours; `naming` does that in their place, and also holds the schemes
    to choose from.
    """
    reading = start_reading(file, naming or Naming(speakers or {}, columns or {}), name)
    corpus = reading.corpus
    if reading.labels:
        raise InputError(
            f"{corpus.file} holds labels and no dialogue. Name the file with the dialogues."
        )
    entries = reading.dataset.entries() if reading.dataset else reading.entries
    if not (taken := list(entries)):
        raise InputError(f"{corpus.file} holds no dialogue of that scheme. Name another file.")
    corpus.dialogues = [entry.dialogue for entry in taken]
    for entry in taken:
        shared = [work.track for work in entry.labels if not work.annotator]
        if track := {turn: values for track in shared for turn, values in track.items()}:
            corpus.tracks[entry.dialogue.id] = track
    corpus.finish()
    return corpus


def start_reading(
    given: Any,
    naming: Naming,
    name: str | None = None,
    *,
    authored: bool = False,
    person: str | None = None,
    config: str | None = None,
) -> OpenCorpus:
    """Raise InputError if the source is damaged, of no known layout, or has no usable dialogue.

    A table goes through a temporary file, so that one dialogue is in memory at a time. `authored`
    is as in `DialogueRows`, `person` is the annotator whose work it is, and `config` names a
    configuration of a Hugging Face dataset.
    """
    with open_source(given, naming.header_keys, config) as source:
        corpus = Corpus(_slug(name or source.stem), TABLE, source.place, "", keeps_ids=not name)
        table = DialogueRows(corpus, naming, authored)
        if isinstance(source, DatasetSource):
            corpus.layout, corpus.sha256 = DATASET, source.dataset.sha256
            return OpenCorpus(corpus, dataset=source.dataset)
        if source.records is None:
            table.read_sheets(source.sheets)
        elif isinstance(source, ConvoKitSource):
            corpus.layout = CONVOKIT
            table.read_records(convokit.rows(corpus, source.records, source.folder))
        else:
            first = list(islice(source.records, _RECORDS_TRIED))
            corpus.layout, records = _recognise(first, table), chain(first, source.records)
            if corpus.layout in LAYOUTS:
                _read_public(corpus, list(records), name, source.blob)
            elif corpus.layout == CHATS:
                table.read_records(chats.rows(corpus, records, naming))
            else:
                table.read_records(records)
        corpus.sha256, stem = source.sha256, source.stem
    people = sorted({*table.annotators, *filter(None, [person])})
    corpus.personal = bool(people)
    if corpus.layout == TABLE:
        corpus.layout = _table_layout(table)
    if corpus.layout in (LABELS, REVIEW) and table.filled:
        return OpenCorpus(corpus, labels=table)
    is_theirs = len(people) == 1 or NameMasker(dict.fromkeys(people, "")).finds(stem)
    if not name and table.titles and is_theirs:
        # Every published id begins with the corpus's name, and people name files after themselves.
        corpus.name = unnamed(corpus.name)
    entries = _entries(table)
    if entry := next(entries, None):
        return OpenCorpus(corpus, chain([entry], entries), scheme=entry.dialogue.scheme)
    # One of several files may hold only another scheme's dialogues.
    if corpus.skipped and all(notice.kind == "scheme" for notice in corpus.skipped):
        return OpenCorpus(corpus)
    dropped = next(iter(gravest_first(corpus.skipped)), None)
    cause = f"{dropped.record}: {dropped.reason}" if dropped else "It has a header and no rows"
    raise InputError(f"{corpus.file} holds no usable dialogue. {cause}.")


def _entries(table: DialogueRows) -> Iterator[ReadDialogue]:
    corpus = table.corpus
    if table.titles:
        return turn_table.read(table) if corpus.layout == ROWS else message_table.read(table)
    tracks = (dict(corpus.tracks.get(dialogue.id, {})) for dialogue in corpus.dialogues)
    # The public layouts have the words of the built-in schemes, whatever a workspace made of them.
    return map(ReadDialogue, corpus.dialogues, ([ReadLabels(track, version=1)] for track in tracks))


def _slug(title: str) -> str:
    return re.sub(r"[^\w.]+", "-", title.casefold()).strip("-") or TABLE


def _read_public(corpus: Corpus, records: Records, name: str | None, blob: str) -> None:
    corpus.name = _slug(name or corpus.layout)
    LAYOUTS[corpus.layout].read(corpus, records)
    extras = [inner(value, EXTRA_KEY) for _, value in records if isinstance(value, dict)]
    if any(extras):
        # Its labels are not the work of those who made the corpus whose layout it has.
        origins = {str(extra.get("origin")) for extra in extras}
        corpus.origin = "people" if origins == {"people"} else "unknown"
        corpus.origin = "model" if origins == {"model"} else corpus.origin
        corpus.layout = EXPORT
        corpus.name = corpus.name if name else f"exported-{corpus.origin}"
        return
    corpus.public = corpus_of_blob(blob) or corpus_of_labels(corpus.examples)
    layout = CATALOGUE[corpus.layout]
    if corpus.public:
        corpus.origin = CATALOGUE[corpus.public].origin
    elif corpus.examples:
        reason = f"it has the layout of {layout.title} but not its labels, so nobody is credited"
        corpus.warn(corpus.file, f"{reason}; say who made them with --origin or --author", "credit")
    elif corpus.dialogues and not any(map(corpus_of_words, corpus.dialogues)):
        reason = f"it has the layout of {layout.title} but no content that tomkit knows"
        corpus.warn(
            corpus.file, f"{reason}; give its terms with --citation and --licence", "credit"
        )


def _table_layout(table: DialogueRows) -> str:
    messages = table.titles.keys() >= set(REQUIRED)
    ours = "turn" in table.titles and "source" in table.filled and table.sourced
    if "turn" in table.titles and "history" in table.titles and (ours or not messages):
        return ROWS
    if ours and "split" in table.titles and "annotator" not in table.titles:
        return REVIEW
    return TABLE if messages and not ours else LABELS


def _recognise(records: Records, table: DialogueRows) -> str:
    tried = [value for _, value in records if isinstance(value, dict)]
    for value in tried:
        if set(table.naming.name_columns(value)) >= set(REQUIRED):
            return TABLE
        for name, layout in LAYOUTS.items():
            if layout.recognises(value):
                return name
        if chats.recognises(value, table.naming):
            return CHATS
        if table.recognises(value):
            return TABLE
    if not tried:
        raise InputError(
            f"{table.corpus.file} is empty: it holds no records. Save or download it again."
        )
    raise InputError(
        f"{table.corpus.file} is data of no known layout (its keys: {', '.join(tried[0]):.200}). "
        f"Known are {', '.join(LAYOUTS)}, lists of messages, rows of {', '.join(REQUIRED)}, and "
        "labels by dialogue_id and turn; name your own keys with --column YOURS=text."
    )
