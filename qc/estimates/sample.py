"""Which of a workspace's labels are a random blind sample, and why the others are not."""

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
from qc.reports.sections.compact_labels import SharedValues
from qc.stats.sample_means import overall_chances
from schemas.errors import Notice
from schemas.labels import Label
from schemas.origins import Mode
from schemas.scheme import Scheme

MOST_UNDRAWABLE = 0.1
"""The share of a corpus that may be unlabelled and yet have had no chance of being drawn."""
_FINISHED = 0.8
_OWN_WORK = (Mode.BLIND, Mode.PREFILLED, Mode.UNFILLED, None)
"""The modes in which a random sample can be labelled. Outdated turns are never a random draw."""

LabelsBySource = dict[str, dict[str, list[Label]]]
"""By round, or outside any round by author; then by dialogue."""


@dataclass
class WorkspaceSample:
    corpus: list[str] = field(default_factory=list)
    """The dialogues that had a chance of being drawn, one for each twin group."""
    outside: int = 0
    labels: dict[str, list[Label]] = field(default_factory=dict)
    chances: dict[str, float] = field(default_factory=dict)
    """Both by sampled dialogue."""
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
    """`vouch` names the rounds and authors whose labels are taken for a random blind sample."""
    groups, gone = samples.twin_groups(workspace, scheme.name), discarded_dialogues(workspace)
    chosen = chosen_dialogues(workspace, scheme.name) - gone.keys()
    standing = {group: name for name, group in groups.items() if name in chosen}
    labelled = {groups[name] for own in work.values() for name in own}
    found = WorkspaceSample(vouched=[source for source in work if source in vouch])
    draws: list[tuple[set[str], set[str]]] = []
    counted_labels: dict[str, list[Label]] = defaultdict(list)

    def add(candidates: Collection[str], labels: Mapping[str, list[Label]]) -> None:
        usable = {name: own for name, own in labels.items() if groups[name] in standing}
        frame = {groups[name] for name in candidates} & standing.keys()
        draws.append((frame, {groups[name] for name in usable}))
        for name, own in usable.items():
            counted_labels[name] += own

    for source, candidates, labels in _recorded(workspace, scheme, work, found):
        add(candidates, labels)
        found.rounds += [source] * (source not in found.rounds)
    if found.vouched:
        together: dict[str, list[Label]] = defaultdict(list)
        for source in found.vouched:
            for name, own in work[source].items():
                together[name] += own
        add(groups, together)
    covered = {group for frame, drawn in draws if drawn for group in frame}
    if covered and len(standing.keys() - covered - labelled) > MOST_UNDRAWABLE * len(standing):
        reason = (
            f"its blind dialogues were drawn from only {len(covered):,} of the {len(standing):,}, "
            "as with --limit or before a later import"
        )
        found.left_out += [Notice(source, reason) for source in found.rounds]
        found.rounds, covered = [], set()
    chances = overall_chances(draws) if covered else {}
    # Of twins, the one with the most labels in the sample stands for the group.
    for name in sorted(counted_labels, key=lambda name: len(counted_labels[name])):
        standing[groups[name]] = name
    found.corpus = [name for group, name in standing.items() if group in covered]
    found.outside = len(standing) - len(covered)
    for group, chance in chances.items():
        found.chances[standing[group]] = chance
        found.labels[standing[group]] = _newest(counted_labels[standing[group]])
    found.left_out += _others(work, found)
    return found


def _recorded(
    workspace: Workspace, scheme: Scheme, work: LabelsBySource, found: WorkspaceSample
) -> Iterator[tuple[str, frozenset[str], dict[str, list[Label]]]]:
    """The draws that count: each one's round, its candidates, and its blind labels by dialogue."""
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
        own = [at for at, draw in enumerate(draws) if draw.round == round_.name]
        drawn, done = (sum(len(x[at]) for at in own) for x in ([d.drawn for d in draws], answered))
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
    """Whoever labelled a turn in two rounds counts once."""
    ordered = sorted(labels, key=lambda label: (label.given_at, label.id))
    return list({(label.author, label.turn): label for label in ordered}.values())


def _others(work: LabelsBySource, found: WorkspaceSample) -> Iterator[Notice]:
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
