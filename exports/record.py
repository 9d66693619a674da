"""Writing the files beside a dataset's rows from which a new workspace can resume the study."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from annotate.privacy.outgoing import Outgoing
from annotate.workspace.database import Workspace
from annotate.workspace.labels import Author, first_given
from annotate.workspace.ratings import GivenRating
from annotate.workspace.rounds import all_rounds
from schemas.consensus.outcome import RUN, Outcome
from schemas.dialogue import Dialogue
from schemas.labels import UNSTORED, Label
from schemas.published import (
    RecordedAuthor,
    RecordedDialogue,
    RecordedLabel,
    RecordedRating,
    RecordedRatingRound,
    scheme_folder,
)
from schemas.scheme import Scheme

_DETAILS = ("layout", "prompt_hash", "guideline_version", "learned_turns", "kept")
_DISCARDED = "discarded by the study that published it"
"""The text that is published in place of the lead's own reason for discarding a dialogue."""
_IMPERSONAL = {"mode", "flags", "whole_dialogue", "guideline_version", "older", "asked"}


def record_line(
    workspace: Workspace,
    dialogue: Dialogue,
    labels: Iterable[Label],
    accepted: Mapping[int, Label],
    outcome: Outcome,
    edits: Collection[int],
    ratings: Sequence[GivenRating],
    outgoing: Outgoing,
) -> str:
    """Return a dialogue with its labels and ratings as one JSON line of a dataset's record file.

    `accepted` has the label of each turn that `outcome` accepts. `labels` are the others that go
    out, and `edits` the ids of the lead's among them.
    """

    def order(label: Label) -> tuple[bool, str, int]:
        """Return a sort key that puts pre-tags first, and then people's labels by their time."""
        is_draft = outgoing.authors[label.author].kind == "run"
        return not is_draft, "" if is_draft else label.given_at, label.id

    stored = {x.id: x for x in (*labels, *accepted.values()) if x.id != UNSTORED}
    ordered = sorted(stored.values(), key=order)
    places: dict[int | None, int] = {label.id: position for position, label in enumerate(ordered)}
    ordered += [label for label in accepted.values() if label.id == UNSTORED]
    # A turn has one reason here. One that a run labelled in part must not pass for a checked one.
    reasons = outcome.reasons() | {
        turn: RUN
        for turn, own in outcome.turns.items()
        for one in own.values()
        if one.reason == RUN
    }
    versions, rated = workspace.schemes.versions(dialogue.scheme), defaultdict(list)
    for rating in ratings:
        name, rater = outgoing.round(rating.round), outgoing.recorded_name(rating.annotator)
        rated[rating.label].append(RecordedRating(round=name, author=rater, scores=rating.scores))
    recorded = [
        RecordedLabel(
            turn=label.turn,
            author=outgoing.recorded_name(label.author),
            values=label.stored,
            version=label.version,
            round=label.round and outgoing.round(label.round),
            context=label.origin.model_dump(
                mode="json", include=_IMPERSONAL, exclude_defaults=True
            ),
            saw=places.get(label.saw),
            sources={
                name: places[first.id]
                for name, first in first_given(workspace, label).items()
                if first.id in places
            },
            accepted=reasons[label.turn] if _is_among(label, accepted) else None,
            edit=label.id in edits,
            confidence={
                descent.earlier.name: label.confidence[name]
                for name, descent in versions.descents(label.version).items()
                if name in label.confidence
            },
            ratings=rated[label.id],
        )
        for label in ordered
    ]
    alone = dialogue.replace(twin_group=None)
    disputed = {
        turn: {name: one.reason for name, one in fields.items()}
        for turn, fields in outcome.fields("disputed").items()
    }
    whole = RecordedDialogue(
        dialogue=alone,
        labels=recorded,
        discarded=_DISCARDED if outcome.discarded else None,
        disputed=disputed,
    )
    return whole.model_dump_json(exclude_defaults=True) + "\n"


def _is_among(label: Label, accepted: Mapping[int, Label]) -> bool:
    return label.turn in accepted and accepted[label.turn].id == label.id


def recorded_rating_rounds(
    workspace: Workspace, scheme: str, names: Collection[str], outgoing: Outgoing
) -> dict[str, RecordedRatingRound]:
    return {
        outgoing.round(round_.name): RecordedRatingRound(
            version=round_.version,
            criteria=[one.model_dump(mode="json") for one in round_.settings.criteria],
        )
        for round_ in all_rounds(workspace, scheme)
        if round_.kind == "rating" and round_.name in names
    }


def recorded_author(author: Author) -> RecordedAuthor:
    """Return what a dataset says of an author, without paths, servers or personal data."""
    details = {key: author.details.get(key) for key in _DETAILS if key in author.details}
    if "model" in author.details:
        details["model"] = Path(author.details["model"]).name
    if "layout" in details:
        details["labels_of"] = author.details.get("labels_of")
    known = {} if author.kind == "annotator" else details
    return RecordedAuthor(kind=author.kind, origin=author.origin, details=known)


def write_schemes(
    folder: Path, workspace: Workspace, scheme: Scheme, guidelines: str | Path | None
) -> dict[str, str]:
    """Copy every version of a scheme into a dataset, and return each tutorial's path by its hash.

    Exams stay behind: they hold answer keys, and may quote dialogues that do not go out.
    """
    places = {}
    for stored in workspace.schemes.folders(scheme.name):
        place = scheme_folder(scheme.name, stored.version)
        for name, text in stored.files.items():
            if not name.startswith("exam_"):
                _write(folder / place / name, text)
        places[workspace.guidelines(at=stored.scheme).version(stored.scheme)] = place
    own = workspace.guidelines(guidelines)
    if (version := own.version(scheme)) not in places:
        places[version] = f"schemes/{scheme.name}/tutorial-{version}.md"
        _write(folder / places[version], own.tutorial(scheme))
    return places


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")
