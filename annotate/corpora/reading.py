"""Reading a source of dialogues: recognising its layout by its content, and running that reader."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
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
from annotate.corpora.layouts.presets import PRESETS, Preset
from annotate.corpora.notices import gravest_first
from annotate.corpora.public_content import corpus_of_blob, corpus_of_labels, corpus_of_words
from annotate.corpora.row_order import FILE_ORDER
from annotate.corpora.sources import ConvoKitSource, DatasetSource, open_source
from annotate.corpora.suggestions import fitting_command
from annotate.corpora.transcripts import split_messages
from annotate.input.sheets import column_key
from annotate.privacy.person_names import NameMasker
from schemas.errors import InputError


@dataclass(frozen=True)
class Layout:
    """A public corpus's JSON layout: functions to recognise a record and to read a file."""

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
ONE_DIALOGUE = "one-dialogue"
"""The layout of a file that has no ids, and holds one dialogue which is named after it."""
_RECORDS_TRIED = 100


@dataclass
class OpenCorpus:
    """A source whose layout has been recognised, and whose dialogues are ready to be read."""

    corpus: Corpus
    entries: Iterator[ReadDialogue] = field(default_factory=lambda: iter(()))
    """The source's dialogues with their labels.

    The corpus's notices are complete after the last.
    """
    labels: DialogueRows | None = None
    """The rows of a source that holds only labels, for dialogues that were imported earlier."""
    dataset: PublishedDataset | None = None
    """The dataset, if the source is one that tomkit exported with its own schemes and authors."""
    scheme: str | None = None
    """The name of the scheme of the source's first dialogue, or None if it has no dialogue."""

    def holds(self, scheme: str | None) -> bool:
        """Tell whether the source may have data for the named scheme, or for any if it is None."""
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
    """Read the dialogues and labels in a file, folder or table, without any workspace.

    Args:
        file: A file, a folder, a dataset's name on the Hub, a DataFrame or a `datasets.Dataset`.
        name: The corpus's name, with which each dialogue's id begins. By default a public corpus is
            named after its layout, and your own table after its file. A table of one person's
            labels gets a code instead, since its file may be named after them.
        speakers: The role of each speaker that a table calls something else.
        columns: The standard column or field that each of a table's own titles stands for.
        naming: Used in place of `speakers` and `columns`. It also holds the schemes to choose from.

    Raises:
        InputError: If the source cannot be read, or holds no usable dialogue.

    Example:
        >>> from annotate.corpora.reading import read_corpus
        >>> read_corpus("examples/persuasion.csv").dialogues[0].id
        'persuasion/bike-to-work'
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
    any_stored: Callable[[Collection[str]], bool] | None = None,
) -> OpenCorpus:
    """Open a source, recognise its layout, and return it ready to give one dialogue at a time.

    `authored` is whether the user has said who made the labels, `person` is the annotator whom they
    named, and `config` names a configuration of a Hugging Face dataset. `any_stored` tells whether
    the workspace has one of some dialogue ids. Raise InputError if the source is damaged, of no
    known layout, or has no usable dialogue.
    """
    with open_source(given, naming.header_keys, config, naming.encoding) as source:
        corpus = Corpus(_slug(name or source.stem), TABLE, source.place, "", keeps_ids=not name)
        table = DialogueRows(corpus, naming, authored, source.stem if source.folder_name else "")
        if isinstance(source, DatasetSource):
            corpus.layout, corpus.sha256 = DATASET, source.dataset.sha256
            return OpenCorpus(corpus, dataset=source.dataset)
        if source.transcript is not None:
            table.naming = Naming(
                naming.speakers, {}, naming.scheme, naming.schemes, order=FILE_ORDER
            )
            with corpus.skipping(corpus.file):
                said = split_messages(corpus, corpus.file, source.transcript, naming.known_speakers)
                table.read_records(
                    (f"{corpus.file}, message {n}", m) for n, m in enumerate(said, 1)
                )
        elif source.records is None:
            table.read_sheets(source.sheets)
        elif isinstance(source, ConvoKitSource):
            corpus.layout = CONVOKIT
            table.naming = replace(naming, order=naming.order or FILE_ORDER)
            table.read_records(convokit.rows(corpus, source.records, source.folder))
        else:
            first = list(islice(source.records, _RECORDS_TRIED))
            records: Iterator[tuple[str, Any]] = chain(first, source.records)
            if preset := _preset(first, naming):
                table.naming = replace(naming, messages=preset.messages)
                records = _joined(corpus, preset, records)
            keys = {str(key) for _, value in first if isinstance(value, dict) for key in value}
            if "dialogue_id" in naming.name_columns(keys):
                table.stem = ""
            corpus.layout = _recognise(first, table)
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
    if corpus.layout == TABLE and _labels_turns(table) and any_stored:
        # An annotator's table often keeps the words beside the labels, and brings no dialogue.
        corpus.layout = LABELS if any_stored(table.whole_ids) else TABLE
    if corpus.layout in (LABELS, REVIEW) and table.filled:
        corpus.went_out_blank = table.went_out_blank
        return OpenCorpus(corpus, labels=table)
    if table.named_by_file:
        corpus.layout = ONE_DIALOGUE
        corpus.name, corpus.named_by_folder = _slug(name or source.folder_name), not name
    is_theirs = len(people) == 1 or NameMasker(dict.fromkeys(people, "")).finds(stem)
    if not name and table.titles and is_theirs and not table.named_by_file:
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
    """Return an iterator over a source's dialogues and labels, from the reader for its layout."""
    corpus = table.corpus
    if table.titles:
        return turn_table.read(table) if corpus.layout == ROWS else message_table.read(table)
    tracks = (dict(corpus.tracks.get(dialogue.id, {})) for dialogue in corpus.dialogues)
    # The public layouts have the words of the built-in schemes, whatever a workspace made of them.
    return map(ReadDialogue, corpus.dialogues, ([ReadLabels(track, version=1)] for track in tracks))


def _slug(title: str) -> str:
    """Return a title in lower case with hyphens for spaces and punctuation, to name a corpus."""
    return re.sub(r"[^\w.]+", "-", title.casefold()).strip("-") or TABLE


def _read_public(corpus: Corpus, records: Records, name: str | None, blob: str) -> None:
    """Read a file in a public corpus's layout, and work out whom to credit for its labels."""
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
    """Tell by its columns if a table holds messages, labels, exported rows or a review sheet."""
    if table.went_out_blank:
        return LABELS
    messages = table.titles.keys() >= set(REQUIRED)
    ours = "turn" in table.titles and "source" in table.filled and table.sourced
    if "turn" in table.titles and "history" in table.titles and (ours or not messages):
        return ROWS
    is_review = table.has_review_marks or (ours and "split" in table.titles)
    if is_review and "annotator" not in table.titles:
        return REVIEW
    return TABLE if messages and not ours else LABELS


def _labels_turns(table: DialogueRows) -> bool:
    """Tell whether a table of messages also gives labels by whole dialogue id and turn."""
    labels = table.naming.label_keys & set(map(column_key, table.titles))
    if not table.authored and not table.annotators:
        labels -= {"strategy"}  # Alone and by nobody, that column is context.
    return bool(labels and table.whole_ids) and "turn" in table.filled


def _preset(records: Records, naming: Naming) -> Preset | None:
    """Return the preset for the corpus whose layout a file's first record has, or None."""
    first = next((value for _, value in records if isinstance(value, dict)), {})
    fitting = (preset for preset in PRESETS if preset.recognises(first))
    return next((preset for preset in fitting if naming.messages in (None, preset.messages)), None)


def _joined(
    corpus: Corpus, preset: Preset, records: Iterator[tuple[str, Any]]
) -> Iterator[tuple[str, Any]]:
    for record, value in records:
        with corpus.skipping(record):
            yield record, preset.joined(corpus, value)


def _recognise(records: Records, table: DialogueRows) -> str:
    """Return the name of the layout that a file's first JSON records have, or raise InputError."""
    tried = [value for _, value in records if isinstance(value, dict)]
    unfolds = table.naming.messages or table.naming.speaker_columns
    if unfolds and any(map(table.recognises, tried)):
        is_chat = table.naming.messages == "messages" and chats.recognises(tried[0], table.naming)
        if not is_chat or table.naming.columns:
            return TABLE
        table.naming = replace(table.naming, messages=None)
        return CHATS
    for value in () if unfolds else tried:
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
        "labels by dialogue_id and turn; name your own keys with --column YOURS=text. "
        + fitting_command(table.corpus.file, tried[0], table.naming)
    )
