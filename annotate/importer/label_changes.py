"""Storing what a file changes in one author's labels, so that importing twice adds nothing."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from annotate.corpora.cells import carry_beliefs
from annotate.corpora.corpus import Corpus, ReadLabels
from annotate.corpora.repeated_concerns import without_unclear_cells
from annotate.importer.answer_notices import EARLIER_STAYS
from annotate.importer.merging import filled_values
from annotate.importer.redacted_labels import comment_masker
from annotate.workspace.database import Workspace
from annotate.workspace.erasures import Erasures
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.label_history import all_labels, last_stored
from annotate.workspace.labels import Author, add_label, track_of
from schemas.beliefs import snapshot_of
from schemas.consensus.evidence import Policy
from schemas.dialogue import Dialogue, Turn, ValuesByTurn
from schemas.errors import InputError
from schemas.labels import Label, given_in, unanswered
from schemas.origins import LabelOrigin, Mode, read_origin
from schemas.versions import Versions


class LabelWriter:
    """Compares one author's labels in a file with their stored ones, and adds what is new."""

    def __init__(
        self,
        workspace: Workspace,
        erasures: Erasures,
        reader: Callable[[str], EvidenceReader],
        was_read_before: Callable[[Corpus], bool],
    ) -> None:
        self._workspace, self._erasures = workspace, erasures
        self._reader, self._was_read_before = reader, was_read_before

    def earlier_labels(
        self, corpus: Corpus, dialogue: Dialogue, author: Author, round_name: str | None
    ) -> dict[int, Label]:
        """Return the author's stored labels for a dialogue, by turn, to compare the file's with.

        A person's new file is compared with their newest answers, wherever they gave them. A file
        that was imported before is compared with their files alone, so that running a script again
        does not undo their later work in Label Studio.
        """
        if author.kind != "annotator":
            return last_stored(self._workspace, dialogue.id, author.id, round_name)
        evidence = self._reader(dialogue.scheme).read(dialogue)
        if round_name or self._was_read_before(corpus):
            labels = [x for x in evidence.answers if x.round == round_name]
        else:
            labels = replace(evidence, without_consent=frozenset()).standing_labels(Policy())
        track = evidence.tracks_of(x for x in labels if x.author == author.id).get(author.id)
        return track.whole_labels() if track else {}

    def add(
        self,
        corpus: Corpus,
        dialogue: Dialogue,
        author: Author,
        work: ReadLabels,
        own: Mapping[int, Label],
        mode: Mode | None,
        saw: str | None,
    ) -> tuple[ValuesByTurn, dict[int, int]]:
        """Store those of one author's labels that differ from their earlier ones, `own`.

        Return all the file's values by turn, in the scheme's newest version, and the ids of the new
        labels by turn. `mode` is what the author had in view. An unchanged label is stored again if
        its mode was unknown, or if the user corrects it with `saw`.
        """
        versions = self._workspace.schemes.versions(dialogue.scheme)
        scheme, earlier = versions.newest, track_of(own.values())
        track: ValuesByTurn = work.track
        version = work.version or scheme.version
        if work.version is None and not work.source and scheme.belief_fields:
            record = f"{corpus.file}, {dialogue.id}"
            finished = author.kind != "annotator"
            track = without_unclear_cells(corpus, record, scheme, work, earlier, finished)
        if work.version is None:
            track = self._usable_values(corpus, dialogue, author, track, earlier)
        given = track
        if work.version is None:
            # A field that the file has no column for keeps the author's earlier value.
            whole = {
                turn: {
                    f.name: values.get(f.name, earlier.get(turn, {}).get(f.name))
                    for f in scheme.fields_at(dialogue.turn(turn))
                }
                for turn, values in track.items()
            }
            track = {t: v for t, v in carry_beliefs(scheme, earlier | whole).items() if t in whole}
        # A change to beliefs builds on the labels of its own round. If the author's earlier labels
        # are from another round, the beliefs are stored whole instead.
        elsewhere = any(label.round != work.round for label in own.values())
        said = {turn: one["comment"] for turn, one in work.contexts.items() if "comment" in one}
        comments = self.comments(dialogue, said)
        read, fresh = {}, {}
        for turn, values in sorted(track.items()):
            values = self._erasures.admit_values(values, dialogue.id)
            read[turn] = versions.read(values, version)
            context = work.contexts.get(turn, {})
            if mode:
                context = context | {"mode": mode, "whole_dialogue": True}
            if turn in comments:
                context = context | {"comment": comments[turn]}
            unchanged = turn in earlier and filled_values(read[turn]) == filled_values(
                earlier[turn]
            )
            if unchanged:
                last = own[turn]
                restated = mode and last.round == work.round and _is_restated(last, mode, saw)
                if not restated and comments.get(turn) in (None, last.answered.comment):
                    continue
                if restated and last.answered.comment:
                    context = {"comment": last.answered.comment} | context
            origin = origin_of(context, dialogue, turn)
            if work.version is None and author.kind == "annotator":
                # Store only the file's fields. A person's others remain in their earlier labels.
                values = {name: v if name in given[turn] else None for name, v in values.items()}
                for beliefs in scheme.belief_fields if elsewhere else ():
                    if values.get(beliefs.name):
                        states = beliefs.states(dialogue, {**earlier, **track})
                        values[beliefs.name] = snapshot_of(states[turn].in_force)
            elif work.version is None and "older" not in work.contexts.get(turn, {}):
                older = _left_as_given(versions, own.get(turn), dialogue.turn(turn), given[turn])
                origin = origin.but(older=older)
            fresh[turn] = add_label(
                self._workspace,
                dialogue.id,
                turn,
                author.id,
                values,
                round_name=work.round,
                origin=origin,
                version=version,
            )
        return read, fresh

    def comments(self, dialogue: Dialogue, given: Mapping[int, str]) -> dict[int, str]:
        """Return a file's comments by turn, without the details that were redacted before."""
        if not given:
            return {}
        mask = comment_masker(self._workspace, dialogue)
        return {
            turn: self._erasures.admit_values({"comment": mask(text)}, dialogue.id)["comment"]
            for turn, text in given.items()
        }

    def _usable_values(
        self,
        corpus: Corpus,
        dialogue: Dialogue,
        author: Author,
        track: ValuesByTurn,
        earlier: ValuesByTurn,
    ) -> ValuesByTurn:
        """Return the file's values, less those that must not replace the author's earlier answers.

        Those are a person's empty cells, and the cells of a file that was already imported under an
        older version of the scheme.
        """
        versions = self._workspace.schemes.versions(dialogue.scheme)
        given_once: set[tuple[int, str]] = set()
        if self._was_read_before(corpus) and len(versions.all) > 1:
            # An unchanged file still holds answers to the older scheme, not to the newest.
            stored = all_labels(self._workspace, dialogue.id)
            if author.kind == "annotator":
                stored = list(self._reader(dialogue.scheme).read(dialogue).answers)
            own = [x for x in stored if x.author == author.id]
            if any(x.version < versions.newest.version for x in own):
                corpus.tally("it was imported before, so a dialogue's labels stay as they are")
                given_once = {
                    (x.turn, name)
                    for x in own
                    for name, descent in versions.descents(x.version).items()
                    if x.stored.get(descent.earlier.name) is not None
                }
        news = {
            turn: {name: v for name, v in values.items() if (turn, name) not in given_once}
            for turn, values in track.items()
        }
        if author.kind != "annotator":
            return news
        for turn, values in news.items():
            for name in [name for name, value in values.items() if value is None]:
                del values[name]
                if earlier.get(turn, {}).get(name) is not None:
                    corpus.tally(EARLIER_STAYS, place=f"{corpus.file}, {dialogue.id}, turn {turn}")
        return news


def _is_restated(label: Label, mode: Mode, saw: str | None) -> bool:
    """Tell whether an import says something new about how an unchanged label was made."""
    if label.origin.mode is None:
        return True
    # Seeing labels later does not spoil an answer that was given blind.
    return bool(saw) and mode not in (label.origin.mode, Mode.UNFILLED)


def _left_as_given(
    versions: Versions, label: Label | None, turn: Turn, renewed: Collection[str]
) -> dict[str, int]:
    """Return the fields that a new label copies from `label` and that date from an older scheme.

    Each comes with the version in which it was answered. `renewed` names the fields that the new
    label answers afresh.
    """
    if label is None:
        return {}
    answered = [name for name, value in label.values.items() if value is not None]
    given = given_in(versions, label)
    return {
        name: version
        for name in (*answered, *unanswered(versions, label, turn))
        if name not in renewed
        and (version := given.get(name, label.version)) < versions.newest.version
    }


def origin_of(
    given: Mapping[str, Any],
    dialogue: Dialogue,
    turn: int,
    sources: Mapping[str, int] | None = None,
) -> LabelOrigin:
    """Return the record of how a label was made, from what its file says about that.

    The file's task, answer and label ids are dropped, since they mean nothing in this workspace.
    `sources` has this workspace's ids of the labels that it was put together from.
    """
    kept = {key: value for key, value in given.items() if key not in ("task", "answer", "from")}
    if sources:
        kept["from"] = sources
    try:
        return read_origin(kept)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"{dialogue.id}, turn {turn}: {fault['input']!r:.80} is no {fault['loc'][0]} that "
            "tomkit writes. Correct it, or take that column out."
        ) from None
