"""Finding a run that drafts worse than a constant or the built-in tagger, before more is spent."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from annotate.llm.settings import BUILTIN
from annotate.output.phrases import counted
from annotate.pretag.builtin.rulebook import Fittable
from annotate.pretag.builtin.tagger import BuiltinTagger, is_given
from annotate.pretag.taggers.drafts import unknown_options
from annotate.workspace import runs
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.labels import Author, pretags_of, track_of
from annotate.workspace.outcomes import accepted_labels, accepted_values
from annotate.workspace.twin_choice import twin_ranks, without_twins
from annotate.workspace.twins import find_twins
from schemas.dialogue import Example, ValuesByTurn
from schemas.errors import Notice
from schemas.hashing import draw
from schemas.scheme import Scheme

# Limits on the dialogues scored and the turns learned from, which keep a dry run quick.
_MOST_SCORED = 150
_MOST_TURNS_LEARNED = 1200


def poor_results(workspace: Workspace, scheme: Scheme, checked: Sequence[Author]) -> list[Notice]:
    """Return a warning for each run that drafts a field worse than a constant or the built-in
    tagger.

    A run is worse when its score on the accepted labels is lower by more than one standard error.
    """
    labelled = runs.accepted_counts(workspace, scheme.name)
    scored = {run.name: _scored(workspace, scheme, run, labelled) for run in checked}
    # Only a model's own run is compared with the tagger, which calibration has already tried.
    models = [
        r
        for r in checked
        if r.details.get("model") != BUILTIN and "calibrated_from" not in r.details
    ]
    dialogues = {e.dialogue.id: e.dialogue for run in models for e in scored[run.name]}
    tagged: dict[str, ValuesByTurn] = {}
    if dialogues:
        tagger = BuiltinTagger(_some_examples(workspace, scheme, labelled), [scheme])
        drafted = tagger.tag(list(dialogues.values()), confidence=False)
        for name, drafts in zip(dialogues, drafted, strict=True):
            tagged[name] = {draft.turn: draft.values for draft in drafts}
    notices = []
    for run in checked:
        examples = scored[run.name]
        own = {
            e.dialogue.id: track_of(pretags_of(workspace, e.dialogue.id, run.id).values())
            for e in examples
        }
        fields = [field for field in scheme.fields if isinstance(field, Fittable)]
        rival = tagged if run in models else {}
        if found := [text for f in fields for text in _shortfalls(f, examples, own, rival)]:
            remedy = f"`annotate calibrate {run.name}` may correct that at no cost."
            if run not in models:
                remedy = "More accepted labels may correct that."
            notices.append(
                Notice(f"Run {run.name}", f"it is worse than {'; and than '.join(found)}. {remedy}")
            )
    return notices


def _scored(
    workspace: Workspace, scheme: Scheme, run: Author, labelled: Mapping[str, int]
) -> list[Example]:
    """Return a sample of the run's dialogues that have accepted labels, on which to score it."""
    drafted = runs.dialogues_of(workspace, run.id, scheme.name) if labelled else []
    merits = {name: labelled[name] for name in drafted if name in labelled}
    names = without_twins(workspace, scheme.name, merits) if merits else set()
    examples = (
        Example(get_dialogue(workspace, name), track_of(accepted_labels(workspace, name).values()))
        for name in sorted(names, key=lambda name: draw("advice", name))[:_MOST_SCORED]
    )
    return [runs.with_unknown(workspace, example) for example in examples]


def _some_examples(
    workspace: Workspace, scheme: Scheme, labelled: Mapping[str, int]
) -> Iterator[Example]:
    """Yield a seeded sample of the training dialogues, of about `_MOST_TURNS_LEARNED` turns."""
    known, twins = twin_ranks(workspace, scheme.name), find_twins(workspace.db, scheme.name)
    merits = {
        name: labelled[name]
        for name in sorted(labelled)
        if known[name].split != "test" and twins.groups[name] not in twins.openings
    }
    names, turns = without_twins(workspace, scheme.name, merits), 0
    for name in sorted(names, key=lambda name: draw("advice", name)):
        if turns >= _MOST_TURNS_LEARNED:
            return
        turns += labelled[name]
        example = Example(get_dialogue(workspace, name), accepted_values(workspace, name))
        yield runs.with_unknown(workspace, example)


def _shortfalls(
    field: Fittable,
    examples: Sequence[Example],
    own: Mapping[str, ValuesByTurn],
    tagged: Mapping[str, ValuesByTurn],
) -> Iterator[str]:
    """Yield a phrase that names the baselines which beat the run on this field, if any does."""

    def values(tracks: Mapping[str, ValuesByTurn]) -> list[Any]:
        return [tracks.get(e.dialogue.id, {}).get(n, {}).get(field.name) for e, n in turns]

    turns = [
        (example, turn)
        for example in examples
        for turn, drafted in own[example.dialogue.id].items()
        if is_given(drafted.get(field.name))
        and is_given(example.track.get(turn, {}).get(field.name))
    ]
    if not turns:
        return
    # It is imported here because it needs SciPy, which is slow to import.
    from annotate.pretag.taggers.measures import Accepted

    accepted = Accepted(
        field,
        [example.dialogue.id for example, _ in turns],
        [example.track[turn][field.name] for example, turn in turns],
        [unknown_options(example, turn, field.name) for example, turn in turns],
    )
    ours = accepted.score(values(own))
    rivals = {"a constant": accepted.constant(), "the built-in tagger": values(tagged)}
    scores = {title: accepted.score(drafts) for title, drafts in rivals.items()}
    better = []
    for title, theirs in scores.items():
        lead = (theirs - ours).estimate()
        if lead.value and lead.se is not None and lead.value > lead.se:
            doubt = "" if lead.surely_above(0) else ", which may be chance"
            better.append(f"{title} ({theirs.value:.2f}{doubt})")
    if better:
        yield (
            f"{' and '.join(better)} on {field.name}, where its {accepted.metric} is "
            f"{ours.value:.2f} over {counted(len(turns), 'turn')}"
        )
