"""Importing a dataset that tomkit exported, with its schemes, authors, labels and decisions."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import cast

from annotate.corpora.corpus import Corpus
from annotate.corpora.exported_dataset import PublishedDataset
from annotate.importer.label_changes import origin_of
from annotate.importer.labels import ImportedLabels
from annotate.workspace import decisions
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import corpus_names, has_own_work, recount_turns
from annotate.workspace.erasures import Erasures, inherit_erasures
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.label_history import all_labels
from annotate.workspace.labels import (
    Author,
    AuthorDetails,
    add_label,
    authors,
    ensure_author,
    get_label,
)
from annotate.workspace.outcomes import decide_and_store, refresh_outcomes
from annotate.workspace.privacy import PublishedColumns, published_columns, set_published_columns
from annotate.workspace.ratings import add_rating, round_from_dataset
from annotate.workspace.releases import release_details, remember_details
from annotate.workspace.rounds import Round
from annotate.workspace.whole_turns import inherited_reason, store_edit
from guidelines.folder import SchemeFolder, built_in_folder, built_in_names
from guidelines.folder_checks import check_folder
from guidelines.rubric import Criterion
from schemas.consensus.evidence import Policy
from schemas.consensus.outcome import IMPORTED, SET
from schemas.dialogue import Dialogue, Values
from schemas.errors import InputError
from schemas.labels import Label
from schemas.origins import Mode
from schemas.published import RecordedDialogue, RecordedLabel, RecordedRating, ReleaseDetails
from schemas.scheme import Scheme


def adopt_scheme(workspace: Workspace, dataset: PublishedDataset, name: str) -> list[Scheme]:
    """Add the versions of a dataset's scheme that the workspace lacks, and return all its versions.

    Raise InputError if a version that both have differs between them.
    """
    folders = [_with_exams(folder) for folder in dataset.schemes(name)]
    stored = workspace.schemes.folders(name) if workspace.schemes.added_at(name) else []
    for ours, theirs in zip(stored, folders, strict=False):
        if _labels_of(ours.scheme) != _labels_of(theirs.scheme):
            raise InputError(
                f"Version {ours.version} of the scheme {name} is not the same in {dataset.place} "
                "as in the workspace. Import it into a new workspace, with --workspace DIR."
            )
    for folder in folders[len(stored) :]:
        if folder.scheme.name != name:
            raise InputError(f"{folder.place} declares another scheme. Ask for a new export.")
        check_folder(folder)
        workspace.schemes.add(folder)
        recount_turns(workspace, folder.scheme)
        refresh_outcomes(workspace, name)
    return [folder.scheme for folder in folders]


class Replay:
    """Copies an exported dataset's authors, labels, ratings and decisions into a workspace.

    Importing the dataset again, or its next release, adds only what is new.
    """

    def __init__(
        self,
        workspace: Workspace,
        erasures: Erasures,
        labelling: ImportedLabels,
        corpus: Corpus,
        dataset: PublishedDataset,
    ) -> None:
        self._workspace, self._erasures, self._labelling = workspace, erasures, labelling
        self._corpus, self._manifest = corpus, dataset.manifest
        self._has_whole_turn_edits = dataset.has_whole_turn_edits
        self._authors = {name: self._author(name) for name in dataset.manifest.authors}
        self._readers: dict[str, EvidenceReader] = {}
        self._drafted: set[tuple[int, str]] = set()
        self._rounds: dict[tuple[str, str], Round | None] = {}
        for kind, counts in dataset.manifest.erased.items():
            inherit_erasures(workspace, kind, counts)
        # Its columns stay published for the corpora that it brings, and for no other.
        new = self._manifest.corpora.keys() - corpus_names(workspace)
        pairs = product(self._manifest.published_columns, new)
        set_published_columns(
            workspace, PublishedColumns(published_columns(workspace).pairs.union(pairs))
        )
        if release_details(workspace) == ReleaseDetails() != dataset.manifest.release:
            remember_details(workspace, dataset.manifest.release)
            reason = (
                "its title, version, authors and citation will stand on this workspace's exports"
            )
            corpus.warn(corpus.file, f"{reason}; `exports dataset` changes them", "credit")

    def store(self, dialogue: Dialogue, recorded: RecordedDialogue) -> None:
        """Store one dialogue's labels, ratings and decisions as the dataset records them."""
        workspace, labelling = self._workspace, self._labelling
        if recorded.labels and has_own_work(workspace, dialogue.id, self._corpus.layout):
            # In the workspace that it came from, every annotator would be counted twice.
            reason = "the workspace has its own work on it, so the dataset's labels were left out"
            return self._corpus.warn(dialogue.id, reason, "accepted")
        versions = workspace.schemes.versions(dialogue.scheme)
        known: dict[tuple[int, str | None, int], list[tuple[int, Values, int]]] = {}
        for x in all_labels(workspace, dialogue.id):
            known.setdefault((x.author, x.round, x.turn), []).append((x.version, x.stored, x.id))
        newest = {(x.author, x.round, x.turn): x for x in recorded.labels}
        tracks: dict[tuple[str, str | None], dict[int, Values]] = {}
        numbers: dict[int | None, int] = {}
        undecided = {(turn, name) for turn, own in recorded.disputed.items() for name in own}
        for position, label in enumerate(recorded.labels):
            if (author := self._authors[label.author]) is None:
                self._corpus.tally("a removed annotator's label was left out", "removed")
                continue
            same = known.get((author.id, label.round, label.turn), [])
            same = same[-1:] if newest[label.author, label.round, label.turn] is label else same
            number = numbers[position] = self._add(dialogue, author, label, same, numbers)
            self._rate(dialogue.scheme, number, label.ratings)
            if label.edit:
                continue
            own = tracks.setdefault((label.author, label.round), {})
            if label.turn not in own and author.kind == "annotator":
                labelling.annotators[author.name] += 1
            elif label.turn not in own and author.kind == "run":
                labelling.runs[author.name] += 1
            own[label.turn] = versions.read(label.values, label.version)
            if label.sources or label.context.get("mode") == Mode.ADJUDICATION:
                # It holds only what was decided. The turn's other fields are in other labels.
                names = (field.name for field in versions.newest.fields)
                undecided |= {(label.turn, n) for n in names if own[label.turn].get(n) is None}
        self._decide(dialogue, recorded, numbers)
        return labelling.count(dialogue, list(tracks.values()), undecided)

    def _decide(
        self, dialogue: Dialogue, recorded: RecordedDialogue, numbers: Mapping[int | None, int]
    ) -> None:
        """Store which labels the dataset's study accepted, disputed or discarded for one dialogue.

        This workspace's own rules for accepting are left as they are.
        """
        workspace, reader = self._workspace, self._reader(dialogue.scheme)
        stored = [
            (x, numbers[position])
            for position, x in enumerate(recorded.labels)
            if position in numbers
        ]
        accepted = {x.turn: (get_label(workspace, n), x.accepted) for x, n in stored if x.accepted}
        evidence = reader.read(dialogue)
        corpus = {label.id for label, rule in accepted.values() if rule == IMPORTED}
        corpus -= {label.id for label in {x.turn: x for x in evidence.corpus}.values()}
        edits = [n for x, n in stored if x.edit and n not in {edit.id for edit in evidence.edits}]
        inheritance = decisions.StoredInheritance(disputes=recorded.disputed)
        if any(rule != IMPORTED for _, rule in accepted.values()) or recorded.disputed:
            answers = evidence.tracks(Policy()).values()
            inheritance.answers = [label.id for track in answers for label in track.labels]
            for turn, (label, rule) in accepted.items():
                inheritance.labels[turn] = label.id
                inheritance.reasons[turn] = inherited_reason(label, rule, chosen=False)
        before = decisions.inheritance_of(workspace, dialogue.id) or decisions.StoredInheritance()
        discarded = recorded.discarded if not evidence.discarded else None
        self._labelling.accepted += len(accepted)
        if not (corpus or edits or discarded or inheritance != before):
            return
        decision = self._labelling.decision(self._corpus, IMPORTED)
        decisions.add_decision_labels(workspace, decision, "corpus", sorted(corpus))
        decisions.add_decision_labels(workspace, decision, "edit", edits)
        if self._has_whole_turn_edits:
            self._store_whole_edits(
                dialogue, decision, [x for x, r in accepted.values() if r == SET]
            )
        if inheritance != before:
            decisions.add_inheritance(workspace, decision, dialogue.id, inheritance)
        if discarded:
            decisions.add_discard(workspace, decision, dialogue.id, discarded)
        decide_and_store(reader, dialogue)

    def _store_whole_edits(self, dialogue: Dialogue, decision: int, labels: list[Label]) -> None:
        """Store the lead's edits from a dataset in which each edit holds a whole turn.

        The fields that an edit only copied from other labels are not counted as edited.
        """
        ledgers = [field.name for field in self._workspace.scheme(dialogue.scheme).belief_fields]
        for label in labels:
            kept = {*label.sources, *ledgers}
            entered = {label.turn: {n: v for n, v in label.values.items() if n not in kept}}
            store_edit(self._workspace, decision, dialogue, label, {}, entered, {label.turn: label})

    def _reader(self, scheme: str) -> EvidenceReader:
        if scheme not in self._readers:
            self._readers[scheme] = EvidenceReader(self._workspace, scheme)
        return self._readers[scheme]

    def start_runs(self, scheme: str) -> None:
        """Register the model runs whose pre-tags were added, making the newest the current run."""
        for author in self._authors.values():
            if author and (author.id, scheme) in self._drafted:
                self._labelling.start(author, scheme)

    def _add(
        self,
        dialogue: Dialogue,
        author: Author,
        label: RecordedLabel,
        same: list[tuple[int, Values, int]],
        numbers: Mapping[int | None, int],
    ) -> int:
        """Store one label and return its id, or return the id of an equal one already stored."""
        values = self._erasures.admit_values(label.values, dialogue.id)
        for version, stored, number in same:
            if (version, stored) == (label.version, values):
                return number
        if author.kind == "run":
            self._drafted.add((author.id, dialogue.scheme))
        sources = {
            name: numbers[position]
            for name, position in label.sources.items()
            if position in numbers
        }
        return add_label(
            self._workspace,
            dialogue.id,
            label.turn,
            author.id,
            values,
            round_name=label.round,
            confidence=label.confidence,
            saw=numbers.get(label.saw),
            origin=origin_of(label.context, dialogue, label.turn, sources),
            version=label.version,
        )

    def _rate(self, scheme: str, label: int, ratings: list[RecordedRating]) -> None:
        """Store the ratings that the dataset records for one label."""
        workspace = self._workspace
        for rating in ratings:
            if (key := (scheme, rating.round)) not in self._rounds:
                recorded = self._manifest.rating_rounds[scheme][rating.round]
                criteria = list(map(Criterion.model_validate, recorded.criteria))
                self._rounds[key] = round_from_dataset(
                    workspace, rating.round, scheme, recorded.version, criteria
                )
            round_, rater = self._rounds[key], self._authors[rating.author]
            if rater is None:
                self._corpus.tally("a removed annotator's rating was left out", "removed")
            elif round_ is None:
                reason = f"the workspace has another round {rating.round}, so a rating was left out"
                self._corpus.tally(reason, "labels")
            else:
                add_rating(workspace, round_, rater, get_label(workspace, label), rating.scores)

    def _author(self, name: str) -> Author | None:
        """Find or add the workspace's author for a dataset's name. Return None for a removed one.

        Every dataset has an annotator-1. Two of them are taken for one person only if their
        datasets share a corpus; otherwise the new one gets a longer name.
        """
        recorded, corpora = self._manifest.authors[name], sorted(self._manifest.corpora)
        details = cast(AuthorDetails, recorded.details)
        if recorded.kind == "annotator":
            details = {"imported": True, "dataset": corpora}
        other = next((a for a in authors(self._workspace).values() if a.name == name), None)
        if other and (
            (other.kind, other.origin) != (recorded.kind, recorded.origin)
            or other.details.get("labels_of") != details.get("labels_of")
            or (other.kind == "annotator" and not _share(other.details.get("dataset"), corpora))
        ):
            name = f"{name}-{self._corpus.name}"
        if recorded.kind == "annotator" and self._erasures.refuses_annotator(name):
            return None
        return ensure_author(self._workspace, name, recorded.kind, recorded.origin, details)


def _share(earlier: list[str] | None, corpora: list[str]) -> bool:
    return earlier is not None and (earlier == corpora or not set(earlier).isdisjoint(corpora))


def _labels_of(scheme: Scheme) -> object:
    """Return the parts of a scheme that decide what its labels mean, to compare two schemes by."""
    fields = [(f.name, type(f), f.speaker, f.names) for f in scheme.fields]
    return scheme.unit, scheme.roles, fields


def _with_exams(folder: SchemeFolder) -> SchemeFolder:
    """Return a dataset's scheme folder with the built-in exams, if it is otherwise a built-in one.

    Exported datasets hold no exams.
    """
    for built_in in map(built_in_folder, built_in_names()):
        if folder.files == {n: t for n, t in built_in.files.items() if not n.startswith("exam_")}:
            return replace(built_in, version=folder.version)
    return folder
