"""The turns at which a run's draft can be set beside an accepted label."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from annotate.pretag.builtin.tagger import is_given
from annotate.pretag.taggers.drafts import unknown_options
from annotate.workspace import runs
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.labels import Author, authors, get_label, pretags_of, track_of
from annotate.workspace.outcomes import accepted_labels
from qc.stats.closeness import TurnValues, turn_values_of
from schemas.dialogue import Example, Utterance
from schemas.fields import Choice, Choices, Field, Option
from schemas.scheme import Scheme


@dataclass(frozen=True)
class ScoredDraft:
    """A run's draft of one turn, with its confidence and reasoning for each field."""

    view: TurnValues
    confidence: dict[str, float]
    reasoning: Mapping[str, str]


@dataclass(frozen=True)
class LabelledTurn:
    """A turn with its accepted label and each run's draft, ready to be scored."""

    dialogue: str
    number: int
    text: str
    before: str
    """The message before the turn, with its speaker, or "" at the start of a dialogue."""
    gold: TurnValues
    unknown: Mapping[str, frozenset[Option]]
    """By field, the options that were added to the scheme after the accepted label was given."""
    version: int
    drafts: Mapping[str, ScoredDraft]
    """Each run's draft of this turn, by the run's name."""
    corrected: str | None
    """The name of the run whose pre-tag was corrected to make the accepted label, or None.

    For a calibrated run it is the original run.
    """
    by_people: bool

    def scores(self, run: str, field: Field) -> bool:
        """Tell whether a run's value for a field can be scored against the accepted label at this
        turn.
        """
        if run not in self.drafts or not self.gold.has(field):
            return False
        view = self.drafts[run].view
        if not (view.has(field) and is_given(self.gold.values[field.name])):
            return False
        later = self.unknown[field.name]
        return not (isinstance(field, Choice) and view.values[field.name] in later)

    def draft(self, run: str, field: Field) -> TurnValues:
        """Return a run's draft for a field, without options that were added after the accepted
        label.
        """
        view, later = self.drafts[run].view, self.unknown[field.name]
        if later and isinstance(field, Choices):
            known = [option for option in view.values[field.name] if option not in later]
            return replace(view, values={field.name: known})
        return view


def labelled_turns(
    workspace: Workspace, scheme: Scheme, scored: Sequence[Author], split: str | None
) -> Iterator[LabelledTurn]:
    """Yield each turn that has an accepted label and a draft from at least one of the runs.

    A turn whose accepted label is itself a run's pre-tag is left out.
    """
    known, labelled = authors(workspace), runs.accepted_counts(workspace, scheme.name)
    sources = {run.id: runs.source_of(workspace, run) for run in known.values()}
    drafted = (name for run in scored for name in runs.dialogues_of(workspace, run.id, scheme.name))
    for name in filter(labelled.__contains__, dict.fromkeys(drafted)):
        dialogue, accepted = get_dialogue(workspace, name), accepted_labels(workspace, name)
        if split and split != dialogue.split:
            continue
        example = runs.with_unknown(workspace, Example(dialogue, track_of(accepted.values())))
        gold = turn_values_of(scheme, dialogue, example.track)
        drafts: dict[int, dict[str, ScoredDraft]] = {}
        for run in scored:
            views = turn_values_of(scheme, dialogue, runs.run_track(workspace, name, run.id))
            reasoning = runs.reasoning_of(workspace, name, sources[run.id].id)
            for number, label in pretags_of(workspace, name, run.id).items():
                own = {f.name: reasoning.get((number, f.name), "") for f in scheme.fields}
                one = ScoredDraft(views[number], label.confidence, own)
                drafts.setdefault(number, {})[run.name] = one
        for number, label in accepted.items():
            if number in drafts and known[label.author].kind != "run":
                turn = dialogue.turn(number)
                seen = get_label(workspace, label.saw).author if label.saw else None
                yield LabelledTurn(
                    dialogue=name,
                    number=number,
                    text=_lines(turn.said),
                    before=_lines(turn.history[-1:]),
                    gold=gold[number],
                    unknown={
                        f.name: unknown_options(example, number, f.name) for f in scheme.fields
                    },
                    version=label.version,
                    drafts=drafts[number],
                    corrected=sources[seen].name if seen else None,
                    by_people=known[label.author].origin == "people",
                )


def _lines(utterances: Sequence[Utterance]) -> str:
    """Return utterances as text, each on a line after its speaker's name."""
    return "\n".join(f"{one.name or one.speaker}: {one.text}" for one in utterances)
