"""The figures that a dataset card states: label counts, lengths and agreement."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

from annotate.output.phrases import listed
from annotate.workspace.database import Workspace
from qc.reports.sections.dataset import LabelTally, Use
from qc.reports.sections.field_figures import figures_of
from qc.reports.sections.reliability import is_low
from qc.stats.coefficients import TITLES
from qc.stats.measured_field import BAR
from qc.study.answers import (
    annotator_names,
    comparable_groups,
    describe_lapsed_answers,
    is_simulated,
    load_study,
)
from qc.study.field_agreement import Works, headline_of, measure_fields
from qc.study.work_kinds import BLIND, IMPORTED, PREFILLED, WORK_TITLES
from schemas.estimates import Interval
from schemas.fields import NO_VALUE, BeliefList, Choice, Field
from schemas.scheme import Scheme

_HOW = {
    BLIND: "who labelled blind",
    PREFILLED: "who corrected pre-tags, which can inflate it",
    IMPORTED: "whose labels came in a file, so it is not known what they saw",
}


@dataclass(frozen=True)
class LabelCounts:
    """The size, lengths and label counts of one scheme's published rows.

    These are the figures of ToM-BPD's Tables III and IV.
    """

    scheme: str
    dialogues: int
    utterances: int
    turns: int
    """How many rows have accepted labels. Only those count for the figures on labels."""
    by_models: int
    """How many of the rows with accepted labels have a `source` that says a model made them."""
    means: dict[str, float]
    """Averages such as the words in an utterance, by their titles."""
    uses: list[Use]


def label_counts(scheme: Scheme, rows: Iterable[Mapping[str, Any]]) -> LabelCounts:
    """Count the words and labels in a dataset's rows, which must come dialogue by dialogue.

    The lengths are of all rows. The labels of pre-tags that nobody checked are not counted.
    """
    tally = LabelTally()
    dialogues = utterances = turns = by_models = 0
    for _, own in groupby(rows, key=itemgetter("dialogue_id")):
        said = []
        for stored in own:
            empty = [f for f in scheme.fields if isinstance(f, Choice) and f.optional]
            row = {**stored, **{f.name: NO_VALUE for f in empty if stored[f"{f.name}_none"]}}
            said += _utterances(scheme, row)
            if row["source"] and not row["source"].startswith("pretag:"):
                turns += 1
                by_models += row["source"].startswith("model:")
                for field in (field for field in scheme.fields if _is_known(field, row)):
                    unknown = row.get("unknown_labels") or ()
                    later = [name for name in field.names if f"{field.name}={name}" in unknown]
                    tally.add_value(field, row[field.name], later)
        tally.add_dialogue(said)
        dialogues += 1
        utterances += len(said)
    uses = [use for use in tally.uses(scheme) if use.turns]
    return LabelCounts(scheme.name, dialogues, utterances, turns, by_models, tally.means(), uses)


def _utterances(scheme: Scheme, row: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Return the role and the text of each utterance in a dataset's row."""
    if not scheme.text_columns:
        return [(row["role"], row["text"])]
    texts = [row[column] for column in scheme.text_columns]
    return [(role, text) for role, text in zip(scheme.roles, texts, strict=True) if text]


def _is_known(field: Field, row: Mapping[str, Any]) -> bool:
    """Tell whether a row has a value of a field that can be counted.

    Beliefs without polarity cannot, since one such text may hold several beliefs.
    """
    value = row[field.name]
    if value is not None and isinstance(field, BeliefList):
        return all(belief["polarity"] for belief in value)
    return value is not None


@dataclass(frozen=True)
class AgreementFact:
    """One field's agreement between annotators, as a dataset card states it."""

    field: str
    coefficient: str
    """The title of the coefficient that is quoted, such as `Gwet's AC1`."""
    value: float
    ci95: Interval | None
    percent: float | None
    """The plain share of agreeing answers, from 0 to 1, with no correction for chance."""
    gwet_ac1: float | None
    fleiss_kappa: float | None
    """Fleiss' kappa for the field, or None where its kind has none, such as for sentences."""
    work: str
    """The kind of work on which agreement was measured: `blind`, `prefilled` or `imported`."""
    turns: int
    """How many turns have labels from two or more annotators."""
    dialogues: int
    annotators: int
    simulated: bool
    """Whether the annotators are simulated, so that the figure says nothing of people."""
    method: str
    """Sentences for the card that say which coefficient this is, on what, and between whom."""
    unreliable: str = ""
    """Sentences that say why these figures make the field unreliable, or "" if they do not."""

    @property
    def family(self) -> str:
        """The coefficient's title without its level, such as `Krippendorff's alpha`."""
        return self.coefficient.partition(",")[0]


def agreement_facts(
    workspace: Workspace, scheme: Scheme | str, dialogues: Collection[str] | None = None
) -> list[AgreementFact]:
    """Return the agreement that `qc report` quotes for each field, in the scheme's order.

    The facts name nobody. Annotators whom `qc accept` left out do not count, and discarded
    dialogues do. Give `dialogues` to count only those ids.
    """
    scheme = workspace.scheme(scheme) if isinstance(scheme, str) else scheme
    study = load_study(workspace, scheme, annotator_names(workspace, anonymous=True))
    if dialogues is not None:
        wanted = set(dialogues)
        study = study.only(lambda answer: answer.dialogue in wanted)
    simulated, facts = is_simulated(workspace), []
    versions = workspace.schemes.versions(scheme.name)
    for name, works in measure_fields(study).items():
        found, field = headline_of(works).agreement, scheme.field(name)
        if (value := found.shown().value) is not None:
            met = [
                answer
                for group in comparable_groups(study.of(str(found.work)), field)
                for answer in group
            ]
            facts.append(
                AgreementFact(
                    field=name,
                    coefficient=TITLES[found.headline],
                    value=value,
                    ci95=found.shown().ci95,
                    percent=found.percent.value,
                    gwet_ac1=found.shown("gwet_ac1").value,
                    fleiss_kappa=found.shown("fleiss_kappa").value,
                    work=str(found.work),
                    turns=found.shared_items,
                    dialogues=found.shared_dialogues or 0,
                    annotators=len({answer.annotator for answer in met}),
                    simulated=simulated,
                    method=_method(
                        field, works, simulated, sorted({answer.label.version for answer in met})
                    )
                    + (
                        f" It {left}."
                        if (left := describe_lapsed_answers(study, versions, name))
                        else ""
                    ),
                    unreliable=_why_unreliable(name, works),
                )
            )
    return facts


def _why_unreliable(name: str, works: Works) -> str:
    """Return why a field's agreement makes it unreliable by the report's rules, or "".

    The report also weighs rating rounds, and seeks weak labels without flagged annotators. The
    card has neither, so it judges the agreement of everyone whose labels it counts.
    """
    head, reasons = headline_of(works), []
    if low := [work for work, own in works.items() if own.level and is_low(own.agreement)]:
        titles = listed(WORK_TITLES[work] for work in low)
        reasons.append(f"Its alpha on {titles} work is clearly below the bar of {BAR}.")
    for weak in figures_of(name, head).near_chance:
        reasons.append(
            f"Agreement on “{weak.label}” is near chance (alpha {weak.alpha.value:.2f})."
        )
    return " ".join(reasons)


def _method(field: Field, works: Works, simulated: bool, versions: Sequence[int]) -> str:
    """Return the sentences that tell a card's reader how a field's agreement was measured."""
    found = headline_of(works).agreement
    who = "simulated annotators, not people," if simulated else "annotators"
    text = (
        f"{TITLES[found.headline]}, on {found.measured.partition(';')[0]}. "
        f"It is between {who} {_HOW[str(found.work)]}."
    )
    compared = (work for work, own in works.items() if own.agreement.shared_items)
    if others := [WORK_TITLES[work] for work in compared if work != found.work]:
        text += f" It leaves out the {listed(others)} work, which is never pooled with it."
    same = found.wording.get("same_words")
    if isinstance(field, BeliefList) and same and same.value is not None:
        text += (
            f" Where two of these annotators both marked a new {field.concern} at a turn, they "
            f"used the same words in {same.value:.0%} of cases."
        )
    for title, figure in found.further.items():
        if figure.value is not None:
            text += f" The {title} is {figure.value:.2f}."
    if len(versions) > 1:
        text += f" It pools versions {listed(map(str, versions))} of the scheme."
    interval = " The 95% interval is from the jackknife over dialogues."
    return text + interval if found.shown().ci95 else text
