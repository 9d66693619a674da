"""Writing one import to the workspace: its dialogues, their labels, and last their splits."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from annotate.corpora import turn_table
from annotate.corpora.column_names import CHOSEN_ANSWER, label_columns
from annotate.corpora.corpus import Corpus, ReadDialogue, ReadLabels, UnusableError
from annotate.corpora.dialogue_rows import DialogueRows
from annotate.corpora.exported_dataset import PublishedDataset, accepted_track
from annotate.corpora.notices import ImportNotice, gravest_first
from annotate.corpora.public_content import corpus_of_words
from annotate.corpora.reading import REVIEW, OpenCorpus
from annotate.corpora.spool import Spool
from annotate.importer.authors import Attribution
from annotate.importer.datasets import Replay, adopt_scheme
from annotate.importer.labels import ImportedLabels
from annotate.importer.preview import Preview, preview_of
from annotate.importer.quoted_words import rows_with_stored_words
from annotate.importer.redacted_labels import label_masker
from annotate.importer.reviews import Review
from annotate.importer.verdicts import store_verdict
from annotate.privacy.outgoing import Outgoing
from annotate.privacy.speakers import SPEAKER, with_numbered_speakers
from annotate.workspace import dialogues as intake
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import find_dialogue, get_dialogue
from annotate.workspace.erasures import Erasures
from annotate.workspace.imported_files import CorpusCredit, add_credit, record_source
from annotate.workspace.near_copies import record_near_copies
from annotate.workspace.replacement import replace_dialogue
from annotate.workspace.twins import settle_splits
from schemas.dialogue import Dialogue
from schemas.errors import InputError
from schemas.identity import fingerprint
from schemas.near_copies import are_near_copies
from schemas.results import short_repr


@dataclass(frozen=True, repr=False)
class ImportResult:
    """What `import_files` returns: counts of what the files hold, and what was skipped or repaired.

    The counts cover everything in the files, whether or not the workspace had it already.
    """

    dialogues: int
    turns: int
    """The number of turns in the files' dialogues that their scheme labels."""
    new: int
    """The number of dialogues that the workspace did not have before."""
    extended: int
    """The number of stored dialogues to which the files added further messages."""
    labels: int
    """The number of turns that the files label. For a review sheet, only changed turns count."""
    findings: dict[str, int]
    """The number of labelled turns that break each rule of the guideline, by rule."""
    skipped: list[ImportNotice]
    """The dialogues and rows that were left out, each with the reason, the most serious first."""
    warnings: list[ImportNotice]
    """Notices about what was repaired or is in doubt, the most serious first."""
    ids: list[str]
    accepted: int = 0
    """The number of turns whose accepted label now comes from the files."""
    annotators: dict[str, int] = field(default_factory=dict)
    """The number of turns that each named annotator labelled in the files."""
    runs: dict[str, int] = field(default_factory=dict)
    """The number of turns that the files pre-tag, by the name of the model run."""
    verdicts: int = 0
    """The number of turns for which the files give a judge's verdict."""
    replaced: int = 0
    """The number of stored dialogues whose words `replace` corrected."""
    preview: Preview | None = None
    """The first dialogue as it was read, in a dry run."""

    __repr__ = short_repr


_REMOVED = "it was removed for good, and does not come back"


class ImportTransaction:
    """Writes the sources of one import to the workspace, one dialogue at a time.

    Call `take` for each source and then `finish`, all inside one database transaction.
    """

    def __init__(
        self,
        workspace: Workspace,
        attribution: Attribution,
        only: str | None,
        split: str | None,
        credit: CorpusCredit,
        *,
        several_sources: bool,
        replace: bool = False,
    ) -> None:
        self.workspace, self.attribution = workspace, attribution
        self._only, self._split, self._credit = only, split, credit
        self.erasures = Erasures(workspace)
        self.labelling = ImportedLabels(workspace, self.erasures)
        self._outgoing = Outgoing(workspace)
        self._corpora: list[Corpus] = []
        self._names = dict.fromkeys(intake.corpus_names(workspace))
        self._several_sources = several_sources
        self._waiting: Spool[tuple[int, ReadLabels]] = Spool()
        """The labels that wait until all files are read, each with its file's position."""
        self._turns: dict[str, int] = {}
        self._outcomes: dict[str, str] = {}
        self._wanted: dict[str, str] = {}
        self._replace = replace
        self._files: dict[str, str] = {}
        """The file that first gave each dialogue in this import."""
        self.preview: Preview | None = None

    def take(self, reading: OpenCorpus) -> None:
        """Store one source's dialogues, store or set aside its labels, and record the source."""
        corpus = reading.corpus
        self._corpora.append(corpus)
        if self.attribution.judge and (reading.dataset or corpus.layout == REVIEW):
            raise InputError(
                f"{corpus.file} is not a table of verdicts. Write one with `qc disputes --sheet`."
            )
        if reading.labels and CHOSEN_ANSWER in reading.labels.titles and not self.attribution.judge:
            raise InputError(
                f"{corpus.file} is a sheet of disputes. Add --judge, so that its labels are "
                "verdicts and its author is not counted as a rater."
            )
        if reading.labels:
            dialogues = self._take_label_table(reading.labels)
        elif reading.dataset:
            dialogues = self._take_dataset(corpus, reading.dataset)
        else:
            dialogues = self._take_entries(corpus, reading.entries)
        found: dict[str, set[str | None]] = {}
        for dialogue in dialogues:
            found.setdefault(dialogue.corpus, {corpus.public}).add(corpus_of_words(dialogue))
        self._names |= dict.fromkeys(found)
        record_source(self.workspace, corpus, found)
        for name, keys in found.items():
            if reading.dataset and name in reading.dataset.manifest.corpora:
                add_credit(self.workspace, name, reading.dataset.manifest.corpora[name])
            public = [key for key in keys if key]
            add_credit(self.workspace, name, self._credit.model_copy(update={"public": public}))

    def finish(self) -> ImportResult:
        """Store the labels set aside, settle the splits, and return the import's summary."""
        for name, waiting in self._waiting.drain():
            self._store_labels(name, [(self._corpora[source], work) for source, work in waiting])
        for corpus in self._corpora:
            corpus.finish()
        fresh = {name for name, outcome in self._outcomes.items() if outcome != "known"}
        copies = record_near_copies(self.workspace, fresh)
        moves = settle_splits(self.workspace.db, self._wanted)
        warnings = [notice for corpus in self._corpora for notice in corpus.warnings]
        # A dialogue that left or missed the test split may be learned from, so that comes first.
        moves.sort(key=lambda move: move.instead_of != "test")
        warnings[:0] = [ImportNotice(move.dialogue, move.reason, "split") for move in moves]
        warnings += [self._near_copy_notice(name, other) for name, other in copies]
        counts, labelling = Counter(self._outcomes.values()), self.labelling
        return ImportResult(
            dialogues=len(self._turns),
            turns=sum(self._turns.values()),
            new=counts["new"],
            extended=counts["extended"],
            labels=labelling.turns,
            findings=dict(sorted(labelling.findings.items())),
            skipped=gravest_first(notice for c in self._corpora for notice in c.skipped),
            warnings=gravest_first(warnings),
            ids=list(self._turns),
            accepted=labelling.accepted,
            annotators=dict(labelling.annotators),
            runs=dict(labelling.runs),
            verdicts=labelling.verdicts,
            replaced=counts["replaced"],
        )

    def _near_copy_notice(self, name: str, other: str) -> ImportNotice:
        own, theirs = (get_dialogue(self.workspace, one).split for one in (name, other))
        split = "shares its split" if own == theirs else f"is in {own} and not {theirs}, as named"
        reason = (
            f"it is a near copy of {other}, and {split}; both are kept, so to correct a dialogue, "
            "import it with the same --corpus and --replace"
        )
        return ImportNotice(name, reason, "split")

    def _take_entries(self, corpus: Corpus, entries: Iterable[ReadDialogue]) -> Iterator[Dialogue]:
        for entry in entries:
            with corpus.skipping(f"{corpus.file}, {entry.dialogue.id}"):
                yield self._take_entry(corpus, entry)

    def _take_dataset(self, corpus: Corpus, dataset: PublishedDataset) -> Iterator[Dialogue]:
        workspace, use = self.workspace, self.attribution.use
        if not corpus.keeps_ids:
            raise InputError(f"{corpus.file} has its own ids. Leave out --corpus.")
        if use in (None, "accept") and (self.attribution.author or self.attribution.origin):
            raise InputError(f"{corpus.file} names its authors. Leave out --author and --origin.")
        replay = None
        if use in (None, "accept"):
            replay = Replay(workspace, self.erasures, self.labelling, corpus, dataset)
        for name in dataset.manifest.schemes:
            if self._only not in (None, name):
                corpus.skip(corpus.file, f"its {name} dialogues are not {self._only}", "scheme")
                continue
            versions = adopt_scheme(workspace, dataset, name)
            for recorded in dataset.dialogues(name, versions):
                if recorded.discarded and not replay:
                    continue
                track = {} if replay else accepted_track(recorded, workspace.schemes.versions(name))
                for dialogue in self._take_entries(
                    corpus, [ReadDialogue(recorded.dialogue, [ReadLabels(track)])]
                ):
                    if replay:
                        replay.store(dialogue, recorded)
                    yield dialogue
            if replay:
                replay.start_runs(name)

    def _take_entry(self, corpus: Corpus, entry: ReadDialogue) -> Dialogue:
        """Store one dialogue and deal with its labels.

        Raise UnusableError if it cannot be stored.
        """
        dialogue = self._before_export(entry.dialogue)
        self._check_scheme(dialogue)
        if (
            self.attribution.author
            or self.attribution.judge
            or any(work.annotator for work in entry.labels)
        ):
            dialogue = self._as_stored(corpus, dialogue)
        if (admitted := self.erasures.admit(dialogue)) is None:
            raise UnusableError(_REMOVED, "removed")
        outcome = self._store(corpus, admitted)
        self.preview = self.preview or preview_of(admitted, entry.labels)
        if self._outcomes.get(admitted.id, "known") == "known":
            self._outcomes[admitted.id] = outcome
        self._count_dialogue(admitted, self._split or admitted.split)
        # Another file may continue the dialogue, or hold more of the same author's labels.
        self._take_labels_of(admitted, entry.labels, wait=self._several_sources)
        return admitted

    def _store(self, corpus: Corpus, dialogue: Dialogue) -> str:
        """Store a dialogue, and return "new", "extended", "replaced" or "known"."""
        first_file = self._files.setdefault(dialogue.id, corpus.file)
        if self._replace and first_file == corpus.file and self._correct(corpus, dialogue):
            return "replaced"
        try:
            return intake.store_dialogue(self.workspace, dialogue)
        except intake.ConflictError as conflict:
            if corpus.keeps_ids and not are_near_copies(
                get_dialogue(self.workspace, dialogue.id), dialogue
            ):
                if first_file != corpus.file:
                    raise InputError(
                        f"{first_file} and {corpus.file} give the id {dialogue.id} to different "
                        "dialogues. Import each on its own, with a --corpus NAME of its own."
                    ) from None
                intake.mark_contested(self.workspace, dialogue.id)
            raise UnusableError(
                f"the workspace has this id with {conflict}; to keep both, add --corpus NAME, and "
                "to correct the stored one, add --replace",
                "conflict",
            ) from None

    def _correct(self, corpus: Corpus, dialogue: Dialogue) -> bool:
        """Replace a stored dialogue's words by those of `dialogue`, and tell if they differed."""
        old = find_dialogue(self.workspace, dialogue.id)
        if old is None or old.scheme != dialogue.scheme:
            return False
        new = old.replace(
            utterances=dialogue.utterances,
            background=dialogue.background or old.background,
            meta=old.meta | dialogue.meta,
        )
        if (new.utterances, new.background) == (old.utterances, old.background):
            return False
        try:
            changed = replace_dialogue(self.workspace, old, new)
        except intake.ConflictError as conflict:
            reason = f"it was not replaced, since {conflict}; to keep both, add --corpus NAME"
            raise UnusableError(reason, "conflict") from None
        intake.clear_contested(self.workspace, dialogue.id)
        if lost := changed.lost:
            reason = f"the labels of its earlier turns {lost} no longer fit, and were not kept"
            corpus.warn(dialogue.id, reason, "accepted")
        if changed.reworded:
            reason = (
                f"the words of its turns {changed.reworded} changed slightly, and their labels "
                "were kept; check that they still fit"
            )
            corpus.warn(dialogue.id, reason, "accepted")
        return True

    def _before_export(self, dialogue: Dialogue) -> Dialogue:
        """Return the stored original of a dialogue that was exported, or else the dialogue itself.

        An export may have changed its id and replaced its speakers' names.
        """
        stored = find_dialogue(self.workspace, self._outgoing.stored_id(dialogue.id))
        if stored is None:
            return dialogue
        forms = [with_numbered_speakers(stored)] if SPEAKER in stored.meta else []
        if stored.id != dialogue.id:
            forms.append(stored)
        words = fingerprint(dialogue).utterance_hashes
        if words and any(fingerprint(one).utterance_hashes.startswith(words) for one in forms):
            return stored.replace(split=dialogue.split)
        return dialogue

    def _as_stored(self, corpus: Corpus, dialogue: Dialogue) -> Dialogue:
        """Return the dialogue under the id of its stored copy from another file, if there is one.

        Annotators each save a copy of one table under a name of their own, and their labels must
        meet on one dialogue.
        """
        if not corpus.keeps_ids or intake.stored_ids(self.workspace, [dialogue.id]):
            return dialogue
        admitted = self.erasures.admit(dialogue)
        name = admitted and intake.stored_copy(self.workspace, admitted, self._names)
        own_id = dialogue.id.partition("/")[2]
        if admitted and not name and intake.stored_ids(self.workspace, [own_id]):
            # The file gives the stored dialogue's whole id.
            whole = admitted.replace(id=own_id)
            name = intake.stored_copy(self.workspace, whole, [whole.corpus])
            if not name:
                raise UnusableError(
                    f"the workspace has {own_id} with other words; to label that, add a turn "
                    "column, and to keep both, add --corpus NAME",
                    "conflict",
                )
        if not name:
            return dialogue
        other = name.partition("/")[0]
        corpus.tally(f"a dialogue has the id and words of one in {other}, and its labels go there")
        return dialogue.replace(id=name)

    def _take_label_table(self, table: DialogueRows) -> Iterator[Dialogue]:
        """Read a table that holds only labels, and yield each stored dialogue that it labels."""
        corpus, schemes = table.corpus, {}
        for record, name, rows in table.dialogues():
            with corpus.skipping(record):
                dialogue = self._find(table, name)
                self._check_scheme(dialogue)
                scheme = self.workspace.scheme(dialogue.scheme)
                works = []
                if corpus.layout != REVIEW:
                    fitting = rows_with_stored_words(table, record, dialogue, rows)
                    works = turn_table.attach(table, record, scheme, dialogue, fitting)
                    mask = label_masker(self.workspace, corpus, dialogue)
                    for work in works:
                        work.track = {turn: mask(values) for turn, values in work.track.items()}
                elif self.attribution.use != "ignore":
                    author = self.attribution.author
                    review = Review(self.workspace, self.labelling, table, record, dialogue, rows)
                    if author:
                        review.store_answers(author)
                    else:
                        review.store_edits()
                self._count_dialogue(dialogue, self._split)
                self.preview = self.preview or preview_of(dialogue, works)
                # A table of labels may name one dialogue both by its whole id and by its short one.
                self._take_labels_of(dialogue, works, wait=True)
                schemes[scheme.name] = scheme
                yield dialogue
        if not schemes:
            first = corpus.skipped[0]
            raise InputError(
                f"{corpus.file} labels no stored dialogue. {first.record}: {first.reason}."
            )
        turn_table.name_unused(table, list(schemes.values()))

    def _find(self, table: DialogueRows, name: str) -> Dialogue:
        """Return the stored dialogue that a label table names, by its whole id or its file's id."""
        corpus, name = table.corpus, self._outgoing.stored_id(name)
        within = self._names if corpus.keeps_ids else [corpus.name]
        ids = [f"{other}/{name}" for other in within]
        found = intake.stored_ids(self.workspace, [name]) or intake.stored_ids(self.workspace, ids)
        if len(found) > 1:
            schemes = {one: get_dialogue(self.workspace, one).scheme for one in found}
            found = [
                one
                for one, scheme in schemes.items()
                if self._only in (None, scheme)
                and label_columns(self.workspace.scheme(scheme), table.titles)
            ] or found[:1]
            if len(found) > 1:
                alike = len({schemes[one] for one in found}) < len(found)
                option = "--corpus NAME" if alike else "--corpus NAME or --scheme NAME"
                raise UnusableError(f"it may be {' or '.join(found)}; say which with {option}")
        if not found and any(map(self.erasures.removed, [name, *ids])):
            raise UnusableError(_REMOVED, "removed")
        if not found:
            raise UnusableError("the workspace has no such dialogue; import the dialogues first")
        if corpus.keeps_ids and found[0] != name and intake.is_contested(self.workspace, found[0]):
            raise InputError(
                f"{corpus.file} labels the dialogue {name}, and two imported files had different "
                f"dialogues with that id. Add --corpus {found[0].partition('/')[0]} if it means "
                "the stored one. If not, import the other file with a --corpus NAME of its own."
            )
        return get_dialogue(self.workspace, found[0])

    def _check_scheme(self, dialogue: Dialogue) -> None:
        if self._only not in (None, dialogue.scheme):
            raise UnusableError(f"it is a {dialogue.scheme} dialogue, not {self._only}", "scheme")

    def _count_dialogue(self, dialogue: Dialogue, split: str | None) -> None:
        count = len(self.workspace.scheme(dialogue.scheme).turns(dialogue))
        self._turns[dialogue.id] = max(count, self._turns.get(dialogue.id, 0))
        if split:
            self._wanted.setdefault(dialogue.id, sys.intern(split))

    def _take_labels_of(self, dialogue: Dialogue, works: list[ReadLabels], *, wait: bool) -> None:
        """Store the current file's labels for a dialogue, or with `wait` keep them for `finish`."""
        works = [work for work in works if work.track]
        if not works or self.attribution.use == "ignore":
            return
        if wait:
            self._waiting.add(dialogue.id, [(len(self._corpora) - 1, work) for work in works])
        else:
            self._store_labels(dialogue.id, [(self._corpora[-1], work) for work in works])

    def _store_labels(self, dialogue_id: str, read: list[tuple[Corpus, ReadLabels]]) -> None:
        """Store all that the files say about one dialogue, as labels or as a judge's verdicts."""
        dialogue, author = get_dialogue(self.workspace, dialogue_id), self.attribution.author
        if self.attribution.judge:
            for corpus, work in read:
                store_verdict(self.workspace, self.labelling, corpus, dialogue, work, author)
        else:
            self.labelling.store(dialogue, self.attribution, read)
