"""A workspace's turns, with every answer, comment and finding of the audit."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import assert_never

from annotate.rounds.task_contents import card
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import find_dialogue
from annotate.workspace.labels import authors
from annotate.workspace.outcomes import accepted_labels
from annotate.workspace.report_queries import remarks
from annotate.workspace.runs import accepted_counts
from qc.audits import audit
from qc.reports.listed_turns import GivenValue, ListedAnswer, ListedTurn, Note, Said
from qc.reports.sections.rating_rounds import RatedCriterion, RatingFigures
from qc.screening.annotators import is_edited, is_too_fast, later_half
from qc.stats.closeness import TurnValues, answer_key
from qc.study.answers import Study, TurnAnswer, by_turn, comparable_groups
from qc.study.compact_labels import comment_of
from qc.study.field_agreement import describe_changes
from qc.study.work_kinds import PREFILLED, RATING
from schemas.dialogue import Dialogue
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence

DRAFT = "draft"
"""The `work` value that marks a listed answer as a pre-tag, which is shown but not compared."""
Turns = dict[tuple[str, int], ListedTurn]


def criterion_key(scheme: str, criterion: RatedCriterion) -> str:
    """Return the name under which the page lists a rating criterion's scores, as if it were a
    field.
    """
    return f"{scheme} {criterion.field}: {criterion.title}"


@dataclass(frozen=True)
class StudyListing:
    """What is needed to list one scheme's turns, with their answers and notes, for the page."""

    study: Study
    keys: Mapping[str, str]
    close: Mapping[TurnAnswer, float]
    ratings: Sequence[RatingFigures]
    round: str | None

    def turns(self, workspace: Workspace) -> Iterator[ListedTurn]:
        """Yield each turn that has an answer, a rating, a comment or a finding of the audit."""
        turns: Turns = {}

        @cache
        def read(name: str) -> tuple[Dialogue | None, Said]:
            dialogue = find_dialogue(workspace, name)
            utterances = dialogue.utterances if dialogue else ()
            return dialogue, tuple((u.name or u.speaker, u.text) for u in utterances)

        def turn_at(name: str, number: int) -> ListedTurn:
            """Return a turn's entry, creating it if needed.

            Turn 0 stands for the whole dialogue.
            """
            if (name, number) not in turns:
                (dialogue, said), span = read(name), (0, 0)
                if dialogue and 0 < number <= len(dialogue.turns):
                    turn = dialogue.turn(number)
                    span = len(turn.history), len(turn.history) + len(turn.said)
                listed = ListedTurn(name, str(number or ""), said=said, span=span)
                turns[name, number] = listed
            return turns[name, number]

        self._add_labels(turn_at)
        self._add_ratings(turn_at)
        self._add_remarks(workspace, turn_at)
        self._add_corpus_comments(workspace, turn_at)
        for name, number, note in self._findings(workspace):
            if not self.round or (name, number) in turns:
                turn_at(name, number).notes.append(note)
        yield from turns.values()

    def _findings(self, workspace: Workspace) -> Iterator[tuple[str, int, Note]]:
        """Yield the audit's findings as (dialogue id, turn, note), but none on an excluded
        annotator.

        The built-in tagger is not run.
        """
        people = authors(workspace, "annotator")
        names = {author.name: self.study.names.get(key) for key, author in people.items()}
        found = audit(workspace=workspace.folder, scheme=self.study.scheme.name, tagger=False)
        for case in found.cases:
            if whose := names.get(case.labels, case.labels):
                yield case.dialogue_id, case.turn, Note(case.rule, whose, case.detail)

    def _add_labels(self, turn_at: Callable[[str, int], ListedTurn]) -> None:
        """Add each annotator's answer and the pre-tag to their turn, and mark the fields that
        differ.
        """
        study, by_author = self.study, defaultdict(list)
        for answer in study.answers:
            by_author[answer.annotator].append(answer)
        once = cache(GivenValue)  # Equal answers share one object.
        late = {answer for own in by_author.values() for answer in later_half(own)}
        for place, group in by_turn(study.answers).items():
            turn = turn_at(*place)
            for answer in group:
                holds = {
                    "unchanged": is_edited(study, answer) is False,
                    "fast": is_too_fast(answer),
                }
                marks = tuple(
                    name for name, applies in (holds | {"late": answer in late}).items() if applies
                )
                round_name = answer.label.round or ""
                turn.answers.append(
                    ListedAnswer(
                        answer.annotator,
                        answer.work,
                        self._given(answer.view, once),
                        round_name,
                        marks,
                    )
                )
                turn.notes += [
                    Note("flag", answer.annotator, flag, round_name) for flag in answer.label.flags
                ]
                if answer.label.comment and answer.label.task is None:
                    turn.notes.append(Note("comment", answer.annotator, answer.label.comment))
            if shown := next(
                (answer.draft for answer in group if answer.draft and answer.work == PREFILLED),
                None,
            ):
                turn.answers.append(ListedAnswer("pre-tag", DRAFT, self._given(shown, once)))
            turn.closeness = fmean(
                [self.close[answer] for answer in group if answer in self.close] or [1]
            )
        for field in study.scheme.fields:
            for group in comparable_groups(study.answers, field):
                if len({answer_key(field, answer.view) for answer in group}) > 1:
                    first = group[0]
                    differing = turn_at(first.dialogue, first.turn).differing
                    if (found := (self.keys[field.name], first.work)) not in differing:
                        differing.append(found)

    def _given(self, view: TurnValues, value: Callable[..., GivenValue]) -> dict[str, GivenValue]:
        """Return one author's values for a turn as text to show, by each field's key in
        the report.
        """
        scheme = self.study.scheme
        fields = [field for field in scheme.fields if view.values.get(field.name) is not None]
        lines = card(scheme, view.values, view.states, fields)
        return {
            self.keys[f.name]: value("\n".join(lines[f.name]), _labels(f, view)) for f in fields
        }

    def _add_ratings(self, turn_at: Callable[[str, int], ListedTurn]) -> None:
        """Add each rater's scores to their turn, and mark the criteria on which raters differ."""
        for rating in self.ratings:
            name = rating.summary.name
            work = f"{RATING} {name}"
            keys = {c.key: criterion_key(rating.summary.scheme, c) for c in rating.summary.criteria}
            for task in rating.answered:
                scores = {keys[k]: str(v) for k, v in (task.value or {}).items() if k in keys}
                given = {key: GivenValue(score, (score,)) for key, score in scores.items()}
                turn = turn_at(task.dialogue, task.turn)
                turn.differing += [
                    (key, work)
                    for key in given
                    if (key, work) not in turn.differing
                    and any(a.fields.get(key) != given[key] for a in turn.answers if a.work == work)
                ]
                turn.answers.append(
                    ListedAnswer(self.study.names[task.annotator], work, given, name)
                )

    def _add_remarks(self, workspace: Workspace, turn_at: Callable[[str, int], ListedTurn]) -> None:
        """Add the comments and flags that annotators left on their tasks to the turns."""
        labelled = {(answer.annotator, answer.dialogue) for answer in self.study.answers}
        for remark in remarks(workspace, self.study.scheme.name):
            name = self.study.names.get(remark.annotator)
            if not name or self.round not in (None, remark.round):
                continue
            status = "" if remark.status == "valid" else f", {remark.status.replace('_', ' ')}"
            place = remark.round + status
            notes = [Note("comment", name, remark.comment, place)] if remark.comment else []
            # A whole dialogue's flags are on its labels already, each at its turn.
            if remark.turn or (name, remark.dialogue) not in labelled:
                notes += [Note("flag", name, flag, place) for flag in remark.flags]
            if notes:
                turn = turn_at(remark.dialogue, remark.turn)
                turn.notes += [note for note in notes if note not in turn.notes]

    def _add_corpus_comments(
        self, workspace: Workspace, turn_at: Callable[[str, int], ListedTurn]
    ) -> None:
        """Add the comments that came with the accepted labels of an imported corpus."""
        corpora = authors(workspace, "import")
        if self.round or not corpora:
            return
        for name in accepted_counts(workspace, self.study.scheme.name):
            for number, label in accepted_labels(workspace, name).items():
                if label.author in corpora and (comment := comment_of(label)):
                    note = Note("comment", corpora[label.author].name, comment)
                    turn_at(name, number).notes.append(note)


def _labels(field: Field, view: TurnValues) -> tuple[str, ...]:
    """Return the label names in a field's value, by which the page's filters find it."""
    value = view.values[field.name]
    match field:
        case Choice():
            return (field.describe(value),)
        case Choices():
            return tuple(value)
        case Scale():
            scored = {item: score for item, score in value.items() if score}
            return (*scored, *(f"{item} = {score}" for item, score in scored.items()))
        case Link():
            return tuple({link["type"]: None for link in value if link["type"]})
        case Sentence():
            return ()
        case BeliefList():
            return (describe_changes(field, view.beliefs_in(field).changes),)
        case _:
            assert_never(field)
