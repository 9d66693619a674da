"""Loading a study: annotators' answers in one scheme, each beside the pre-tag of its turn."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from annotate.output.phrases import counted
from annotate.privacy.pseudonyms import annotator_numbers
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.evidence import EvidenceReader, unheard_people
from annotate.workspace.labels import Author, authors, get_label, pretags_of, track_of
from annotate.workspace.pools import annotated_dialogues
from annotate.workspace.report_queries import (
    authors_shown,
    label_authors,
)
from annotate.workspace.rounds import all_rounds
from annotate.workspace.runs import newest_run_for, run_track
from qc.stats.closeness import TurnValues, turn_values_of
from qc.study.compact_labels import LabelFacts, SharedValues
from qc.study.work_kinds import BLIND, IMPORTED, PREFILLED
from schemas.consensus.evidence import Policy
from schemas.dialogue import Dialogue
from schemas.errors import InputError
from schemas.fields import Field, Option
from schemas.labels import Label
from schemas.origins import Mode
from schemas.scheme import Scheme
from schemas.versions import Versions

Unknown = Mapping[str, frozenset[Option]]
"""By field name, the options that were added to the scheme after a label was given."""


@dataclass(frozen=True, eq=False, slots=True)
class TurnAnswer:
    """One annotator's label for one turn, with the pre-tag and the conditions in which
    it was made.
    """

    label: LabelFacts
    annotator: str
    work: str
    """The kind of work: blind, imported, or pre-filled if the annotator saw a pre-tag of the
    dialogue.
    """
    view: TurnValues
    """The values that the annotator gave, with their beliefs around the turn."""
    draft: TurnValues | None
    """The pre-tag that the annotator saw or, in blind work, would have seen.

    None if there is none.
    """
    drafter: str | None
    """The name of the run or other author that made the pre-tag."""
    words: int
    """The number of words in the turn's utterances."""
    answered_at: str
    unknown: Unknown
    """By field, the options that were added to the scheme after this answer was given."""

    @property
    def dialogue(self) -> str:
        return self.label.dialogue

    @property
    def turn(self) -> int:
        return self.label.turn

    @property
    def seconds(self) -> float | None:
        """The time that the annotator spent on the turn, or None if it is not known."""
        seconds = self.label.seconds
        return seconds if seconds and seconds > 0 else None

    def question(self, field: Field) -> Hashable:
        """Return a key that is equal, within a dialogue, for answers to the same turn and options.

        People who were offered different options for the field are not compared.
        """
        return self.turn, self.unknown[field.name]


@dataclass(frozen=True)
class Study:
    """All the annotators' answers in one scheme that a report counts."""

    scheme: Scheme
    given: list[TurnAnswer]
    """Every answer from every round. Of one person's answers to a turn, the newest comes last."""
    names: Mapping[int, str]
    """By author id, the name to show for each annotator whose work counts."""

    @cached_property
    def answers(self) -> list[TurnAnswer]:
        """Each annotator's newest answer for each turn and kind of work."""
        return [
            *{
                (answer.dialogue, answer.turn, answer.work, answer.annotator): answer
                for answer in self.given
            }.values()
        ]

    def of(self, work: str) -> list[TurnAnswer]:
        """Return the newest answers in one kind of work, such as blind."""
        return [answer for answer in self.answers if answer.work == work]

    def only(self, wanted: Callable[[TurnAnswer], bool]) -> "Study":
        """Return a copy of the study with only the answers for which `wanted` is true."""
        return replace(self, given=list(filter(wanted, self.given)))

    def without(self, annotators: Collection[str]) -> "Study":
        """Return the study without the answers of the named annotators."""
        return self.only(lambda answer: answer.annotator not in annotators) if annotators else self


def by_turn(answers: Iterable[TurnAnswer]) -> dict[tuple[str, int], list[TurnAnswer]]:
    """Group answers by their dialogue id and turn number."""
    groups = defaultdict(list)
    for answer in answers:
        groups[answer.dialogue, answer.turn].append(answer)
    return groups


def comparable_groups(answers: Iterable[TurnAnswer], field: Field) -> list[list[TurnAnswer]]:
    """Return the groups of two or more answers to a field that can be compared with each other.

    The answers in a group share their turn, their kind of work and the options on offer.
    """
    groups = defaultdict(list)
    for answer in answers:
        if answer.view.has(field):
            groups[answer.dialogue, answer.work, answer.question(field)].append(answer)
    return [group for group in groups.values() if len(group) > 1]


def annotator_names(
    workspace: Workspace, exclude: Sequence[str] = (), *, anonymous: bool = False
) -> dict[int, str]:
    """Return, by author id, the name of each annotator whose labels count, or their number.

    That is everyone but those in `exclude`, those whom `qc accept` excluded, and those who have
    withdrawn their consent.
    """
    everyone = authors(workspace, "annotator").values()
    known = {author.name.casefold(): author.name for author in everyone}
    unwanted = {
        name.strip().casefold() for name in ([exclude] if isinstance(exclude, str) else exclude)
    }
    if unknown := sorted(unwanted - known.keys()):
        listed = ", ".join(known.values())
        raise InputError(f"There is no annotator {unknown[0]}. Annotators: {listed}.")
    numbers = annotator_numbers(everyone) if anonymous else {}
    unheard = unheard_people(workspace)
    return {
        a.id: numbers.get(a.name, a.name)
        for a in everyone
        if a.name.casefold() not in unwanted and a.id not in unheard
    }


def is_simulated(workspace: Workspace) -> bool:
    """Tell whether any annotator in the workspace is simulated and not a person."""
    return any(author.origin == "model" for author in authors(workspace, "annotator").values())


def round_tracks(labels: Iterable[Label], wanted: Collection[int]) -> list[list[Label]]:
    """Group the labels of the `wanted` authors by author and round, the oldest group first.

    Answers to outdated tasks are left out, since they only complete somebody else's label.
    """
    tracks = defaultdict(list)
    for label in labels:
        if label.author in wanted and label.origin.mode != Mode.OUTDATED:
            tracks[label.author, label.round].append(label)
    return sorted(tracks.values(), key=lambda track: min(label.id for label in track))


def unknown_options(workspace: Workspace, scheme: Scheme) -> Callable[[int], Unknown]:
    """Return a function that gives, for a scheme version, each field's options that were added
    later.
    """
    versions = workspace.schemes.versions(scheme.name)

    @cache
    def of_version(version: int) -> Unknown:
        return {
            f.name: frozenset(f.names) - versions.offered(f.name, version) for f in scheme.fields
        }

    return of_version


def load_study(workspace: Workspace, scheme: Scheme, names: Mapping[int, str]) -> Study:
    """Load the answers of the annotators in `names` for a scheme, each with its pre-tag.

    Discarded dialogues count too, since leaving out the hard ones would flatter agreement.
    """
    # `names` already says who counts.
    everyone, reader = authors(workspace), EvidenceReader(workspace, scheme.name, Policy())
    usual, unknown = (
        _usual_drafters(workspace, scheme, everyone),
        unknown_options(workspace, scheme),
    )
    given: list[TurnAnswer] = []
    shared = SharedValues()
    for dialogue_id in annotated_dialogues(workspace, scheme.name):
        dialogue, own = get_dialogue(workspace, dialogue_id), []
        words = {t.number: sum(len(u.text.split()) for u in t.said) for t in dialogue.turns}
        for label, view, draft, drafter in _labels_with_drafts(
            reader, scheme, dialogue, names, usual, shared
        ):
            mode = label.origin.mode
            answer = TurnAnswer(
                label=LabelFacts.of(label),
                annotator=names[label.author],
                work=IMPORTED if mode is None else BLIND if mode is Mode.BLIND else PREFILLED,
                view=view,
                draft=draft,
                drafter=_drafter_name(everyone[drafter]) if draft and drafter else None,
                words=words[label.turn],
                answered_at=label.given_at,
                unknown=unknown(label.version),
            )
            own.append(answer)
        given += sorted(
            own, key=lambda answer: (answer.turn, answer.work, answer.annotator, answer.answered_at)
        )
    return Study(scheme, given, names)


def _drafter_name(author: Author) -> str:
    """Return the name to show for a draft's author. If that is a person, it is "an annotator"."""
    return "an annotator" if author.kind == "annotator" else author.name


def describe_lapsed_answers(study: Study, versions: Versions, field: str) -> str:
    """Return a phrase that counts a field's answers that a change of the scheme made unusable.

    That happens when an option is split or dropped. Return "" if there are none.
    """
    count = sum(
        label.stored.get(descent.earlier.name) is not None and label.values.get(field) is None
        for label in (answer.label for answer in study.given)
        if (descent := versions.descents(label.version).get(field))
    )
    left = f"leaves out {counted(count, 'answer')} that a change of the scheme left unanswered"
    return f"{left}, which can move it" if count else ""


def _labels_with_drafts(
    reader: EvidenceReader,
    scheme: Scheme,
    dialogue: Dialogue,
    names: Mapping[int, str],
    usual: Mapping[str | None, list[int]],
    shared: SharedValues,
) -> Iterator[tuple[Label, TurnValues, TurnValues | None, int | None]]:
    """Yield each annotator's label in a dialogue, with its values, its draft and the draft's
    author.
    """
    workspace, author_of = reader.workspace, label_authors(reader.workspace, dialogue.id)
    labels = [*map(shared.label, reader.labels_by_round(dialogue))]
    runs = {one for one in author_of.values() if reader.authors[one].kind == "run"}
    drafts: dict[int | None, dict[int, TurnValues]] = {None: {}}
    newest = cache(lambda: newest_run_for(workspace, dialogue))
    for track in round_tracks(labels, names):
        seen = {
            x.turn: get_label(workspace, x.saw)
            for x in track
            if x.saw and author_of[x.saw] not in runs
        }
        shown = [author_of[label.saw] for label in track if label.saw]
        usual_runs = [one for one in usual.get(track[0].round, ()) if one in runs]
        drafter = next(iter(shown or usual_runs), None)
        if drafter is None and (run := newest()):
            drafter = run.id
        if seen:
            # They corrected people's labels, as after a low rating, and not a run's.
            drafted = turn_values_of(scheme, dialogue, track_of(seen.values()))
        elif drafter is not None and drafter not in drafts:
            pretags = run_track(workspace, dialogue.id, drafter)
            every = turn_values_of(
                scheme, dialogue, {n: shared.values(v) for n, v in pretags.items()}
            )
            drafted = drafts[drafter] = {
                n: every[n] for n in pretags_of(workspace, dialogue.id, drafter)
            }
        else:
            drafted = drafts[drafter]
        views = turn_values_of(scheme, dialogue, track_of(track))
        for label in track:
            compared = label.origin.mode is Mode.BLIND or label.saw
            yield label, views[label.turn], drafted.get(label.turn) if compared else None, drafter


def _usual_drafters(
    workspace: Workspace, scheme: Scheme, everyone: Mapping[int, Author]
) -> dict[str | None, list[int]]:
    """Return, by round name, the ids of the authors whose drafts the round showed, commonest first.

    The run in the round's settings comes last. Blind answers are compared with these authors'
    drafts.
    """
    usual = authors_shown(workspace, scheme.name)
    runs = {author.name: author.id for author in everyone.values() if author.kind == "run"}
    for round_ in all_rounds(workspace, scheme.name):
        if run := runs.get(round_.settings.run or ""):
            usual.setdefault(round_.name, []).append(run)
    return usual
