"""What people found in samples of a run's labels: their ratings, and how often it was right."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.evidence import unheard_people
from annotate.workspace.labels import Author, authors, get_labels, pretags_of
from annotate.workspace.ratings import ratings_in
from annotate.workspace.rounds import all_rounds
from annotate.workspace.runs import dialogues_of
from qc.estimates.sample import candidate_labels, find_sample
from qc.estimates.workspace_evidence import is_made_here, may_know_sample
from schemas.estimates import SHARE, Estimate, jackknife, mean, ratio
from schemas.fields import BeliefList, Sentence
from schemas.scheme import Scheme
from schemas.tracks import Track, tracks_by_person


@dataclass(frozen=True)
class RunCheck:
    """One figure on the quality of a run's labels."""

    what: str
    """The field, or the criterion of a rating."""
    measure: str
    estimate: Estimate
    turns: int
    simulated: bool
    """Whether any of those who checked is a simulated annotator."""


def run_checks(workspace: Workspace, scheme: Scheme, run: Author) -> list[RunCheck]:
    """Return a run's mean ratings, and its accuracy on the random blind sample if there is one."""
    return [*_ratings(workspace, scheme, run), *_accuracies(workspace, scheme, run)]


def _ratings(workspace: Workspace, scheme: Scheme, run: Author) -> Iterator[RunCheck]:
    """Yield the mean rating for each round and criterion. Each rated turn counts once."""
    unheard, known = unheard_people(workspace), authors(workspace)
    scores: dict[tuple[str, str], dict[tuple[str, int], list[int]]] = defaultdict(dict)
    simulated = set()
    for name in dialogues_of(workspace, run.id, scheme.name):
        ratings = [one for one in ratings_in(workspace, name) if one.annotator not in unheard]
        rated = get_labels(workspace, {one.label for one in ratings})
        for one in (one for one in ratings if rated[one.label].author == run.id):
            if known[one.annotator].origin == "model":
                simulated.add(one.round)
            for key, score in one.scores.items():
                if score is not None:
                    place = name, rated[one.label].turn
                    scores[one.round, key].setdefault(place, []).append(score)
    for round_ in all_rounds(workspace, scheme.name):
        for criterion in round_.settings.criteria:
            if turns := scores.get((round_.name, criterion.key)):
                highest = len(criterion.levels)
                means = [fmean(own) for own in turns.values()]
                yield RunCheck(
                    criterion.key,
                    f"mean rating, from 1 to {highest}",
                    mean([name for name, _ in turns], means, (1, highest)),
                    len(turns),
                    round_.name in simulated,
                )


def _accuracies(workspace: Workspace, scheme: Scheme, run: Author) -> Iterator[RunCheck]:
    """Yield how often the run gave exactly a person's blind answer, for each field without text.

    A dialogue counts by the inverse of its chance of being drawn. A run that came in a file after
    the sample was labelled may have learned from it, and gets no figure.
    """
    sample = find_sample(workspace, scheme, candidate_labels(workspace, scheme, ()), ())
    if not sample.labels:
        return
    if may_know_sample(workspace, scheme, sample, run) and not is_made_here(workspace, run):
        return
    versions, known = workspace.schemes.versions(scheme.name), authors(workspace)
    fields = [one for one in scheme.fields if not isinstance(one, Sentence | BeliefList)]
    found: dict[str, list[tuple[str, float]]] = defaultdict(list)
    for name, labels in sample.labels.items():
        dialogue = get_dialogue(workspace, name)
        people = tracks_by_person(versions, dialogue, labels).values()
        drafts = Track.of(versions, dialogue, list(pretags_of(workspace, name, run.id).values()))
        for turn, field in ((turn, field) for turn in drafts.values for field in fields):
            answered = [own for own in people if own.value(turn, field.name) is not None]
            if answered and drafts.value(turn, field.name) is not None:
                same = [drafts.agrees(own, turn, field) for own in answered]
                found[field.name].append((name, fmean(same)))
    makers = {label.author for labels in sample.labels.values() for label in labels}
    for field_name, turns in found.items():
        rows = [(same / sample.chances[name], 1 / sample.chances[name]) for name, same in turns]
        yield RunCheck(
            field_name,
            "share equal to the answer in a random blind sample",
            jackknife([name for name, _ in turns], rows, ratio, SHARE).estimate(),
            len(turns),
            any(known[author].origin == "model" for author in makers),
        )
