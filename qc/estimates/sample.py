"""Finding a workspace's labels that form a random blind sample, and why others do not count."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from annotate.output.phrases import counted
from annotate.workspace import samples
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.outcomes import discarded_dialogues
from annotate.workspace.rounds import all_rounds
from annotate.workspace.twin_choice import chosen_dialogues
from qc.stats.sample_means import overall_chances
from qc.study.compact_labels import SharedValues
from schemas.errors import Notice
from schemas.labels import Label
from schemas.origins import Mode
from schemas.scheme import Scheme

MOST_UNDRAWABLE = 0.1
"""The largest share of a corpus that may be unlabelled and have had no chance of being sampled.

Above it, the sample is not taken to represent the corpus.
"""
_FINISHED = 0.8
_OWN_WORK = (Mode.BLIND, Mode.PREFILLED, Mode.UNFILLED, None)
"""The labelling modes whose labels can be part of a sample. None stands for imported labels.

Answers to turns that a change of scheme made outdated are left out, since those turns are not a
random draw.
"""

LabelsBySource = dict[str, dict[str, list[Label]]]
"""Labels grouped by their round, or by their author if they have no round, and then by dialogue."""


@dataclass
class WorkspaceSample:
    """A workspace's random blind sample: its labels, the corpus it represents, and omissions."""

    corpus: list[str] = field(default_factory=list)
    """The ids of the dialogues that could have been drawn, with duplicates counted once."""
    outside: int = 0
    labels: dict[str, list[Label]] = field(default_factory=dict)
    """People's labels for each sampled dialogue, by dialogue id."""
    chances: dict[str, float] = field(default_factory=dict)
    """Each sampled dialogue's chance of being drawn, by dialogue id."""
    rounds: list[str] = field(default_factory=list)
    vouched: list[str] = field(default_factory=list)
    left_out: list[Notice] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)


def candidate_labels(
    workspace: Workspace, scheme: Scheme, excluded: Collection[int]
) -> LabelsBySource:
    """Return the labels that could be a sample: annotators' own, and those of imported corpora."""
    reader, shared = EvidenceReader(workspace, scheme.name), SharedValues()
    work: LabelsBySource = defaultdict(lambda: defaultdict(list))
    for name in samples.labelled_outside_runs(workspace, scheme.name):
        dialogue = get_dialogue(workspace, name)
        for label in (*reader.labels_by_round(dialogue), *reader.imported_labels(dialogue)):
            if label.origin.mode in _OWN_WORK and label.author not in excluded:
                source = label.round or reader.authors[label.author].name
                work[source][name].append(shared.label(label))
    return work


def find_sample(
    workspace: Workspace, scheme: Scheme, work: LabelsBySource, vouch: Collection[str]
) -> WorkspaceSample:
    """Return the random blind sample among these labels, and why the rest do not count.

    `vouch` names the rounds and authors whose labels the user declares to be such a sample.
    """
    groups, gone = samples.twin_groups(workspace, scheme.name), discarded_dialogues(workspace)
    chosen = chosen_dialogues(workspace, scheme.name) - gone.keys()
    representative = {group: name for name, group in groups.items() if name in chosen}
    labelled = {groups[name] for own in work.values() for name in own}
    found = WorkspaceSample(vouched=[source for source in work if source in vouch])
    draws: list[tuple[set[str], set[str]]] = []
    counted_labels: dict[str, list[Label]] = defaultdict(list)

    def add(candidates: Collection[str], labels: Mapping[str, list[Label]]) -> None:
        usable = {name: own for name, own in labels.items() if groups[name] in representative}
        frame = {groups[name] for name in candidates} & representative.keys()
        draws.append((frame, {groups[name] for name in usable}))
        for name, own in usable.items():
            counted_labels[name] += own

    for source, candidates, labels in _recorded(workspace, scheme, work, found):
        add(candidates, labels)
        if source not in found.rounds:
            found.rounds.append(source)
    if found.vouched:
        together: dict[str, list[Label]] = defaultdict(list)
        for source in found.vouched:
            for name, own in work[source].items():
                together[name] += own
        add(groups, together)
    covered = {group for frame, drawn in draws if drawn for group in frame}
    if covered and len(representative.keys() - covered - labelled) > MOST_UNDRAWABLE * len(
        representative
    ):
        reason = (
            f"its blind dialogues were drawn from only {len(covered):,} "
            f"of the {len(representative):,}, as with --limit or before a later import"
        )
        found.left_out += [Notice(source, reason) for source in found.rounds]
        found.rounds, covered = [], set()
    chances = overall_chances(draws) if covered else {}
    # A duplicated dialogue is represented by the copy that has the most labels in the sample.
    for name in sorted(counted_labels, key=lambda name: len(counted_labels[name])):
        representative[groups[name]] = name
    found.corpus = [name for group, name in representative.items() if group in covered]
    found.outside = len(representative) - len(covered)
    for group, chance in chances.items():
        found.chances[representative[group]] = chance
        found.labels[representative[group]] = _newest(counted_labels[representative[group]])
    found.left_out += _others(work, found)
    return found


def _recorded(
    workspace: Workspace, scheme: Scheme, work: LabelsBySource, found: WorkspaceSample
) -> Iterator[tuple[str, frozenset[str], dict[str, list[Label]]]]:
    """Yield the round, candidates and blind labels of each recorded random draw that can be used.

    A round of which too little came back is noted in `found`, as a warning or as left out.
    """
    draws = samples.draws_of(workspace, scheme.name)
    answered = [
        {
            name: blind
            for name in sorted(draw.drawn)
            if (blind := _blind(work.get(draw.round, {}).get(name, ())))
        }
        for draw in draws
    ]
    usable = set()
    for round_ in all_rounds(workspace, scheme.name):
        own = [position for position, draw in enumerate(draws) if draw.round == round_.name]
        drawn = sum(len(draws[position].drawn) for position in own)
        done = sum(len(answered[position]) for position in own)
        state = f"only {done:,} of its {counted(drawn, 'blind dialogue')} came back"
        if not own or round_.name in found.vouched:
            continue
        if done >= _FINISHED * drawn:
            usable.add(round_.name)
        elif done and round_.settings.sample:
            usable.add(round_.name)
            reason = f"{state}. The figures hold unless the annotators passed over certain ones"
            found.warnings.append(Notice(round_.name, reason))
        else:
            reason = f"{state}, and they were not handed out in random order" if done else state
            found.left_out.append(Notice(round_.name, reason))
    for draw, labels in zip(draws, answered, strict=True):
        if draw.round in usable:
            yield draw.round, draw.candidates, labels


def _blind(labels: Sequence[Label]) -> list[Label]:
    return [label for label in labels if label.origin.mode == Mode.BLIND]


def _newest(labels: Sequence[Label]) -> list[Label]:
    """Return each author's newest label for each turn, so that nobody counts twice."""
    ordered = sorted(labels, key=lambda label: (label.given_at, label.id))
    return list({(label.author, label.turn): label for label in ordered}.values())


def _others(work: LabelsBySource, found: WorkspaceSample) -> Iterator[Notice]:
    """Yield a notice for each round or author whose labels are not in the sample, and say why."""
    explained = {notice.record for notice in found.left_out} | {*found.vouched}
    for source, own in work.items():
        modes = [{label.origin.mode for label in labels} for labels in own.values()]
        seen = sum(bool(each & {Mode.PREFILLED, Mode.UNFILLED}) for each in modes)
        if seen and source not in found.vouched:
            yield Notice(source, f"{counted(seen, 'dialogue')} labelled with pre-tags in view")
        if source in explained or source in found.rounds:
            continue
        if blind := sum(Mode.BLIND in each for each in modes):
            reason = "labelled blind, but with no record of a random draw"
            yield Notice(source, f"{counted(blind, 'dialogue')} {reason}")
        if imported := sum(None in each for each in modes):
            reason = "imported, so nothing shows that they are random or blind"
            yield Notice(source, f"{counted(imported, 'dialogue')} {reason}")
