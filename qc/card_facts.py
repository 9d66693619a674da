"""The agreement figures that a dataset card states."""

from dataclasses import dataclass

from annotate.workspace.database import Workspace
from qc.stats.agreement import Agreement
from qc.stats.coefficients import TITLES
from qc.stats.estimates import Interval
from qc.study.fields import headline_of, measure_fields
from qc.study.judgements import annotator_names, is_simulated, load_study
from schemas.registry import get_scheme
from schemas.scheme import Scheme


@dataclass(frozen=True)
class AgreementFact:
    field: str
    coefficient: str
    """Its title, such as `Gwet's AC1`."""
    value: float
    ci95: Interval | None
    percent: float | None
    """Plain agreement, from 0 to 1."""
    work: str
    """`blind` or `prefilled`."""
    turns: int
    """Those with two or more labels."""
    dialogues: int
    annotators: int
    simulated: bool
    """Whether the annotators are simulated, so that the figure says nothing of people."""
    method: str
    """Whole sentences that hold all of the above but the figures."""


def agreement_facts(workspace: Workspace, scheme: Scheme | str) -> list[AgreementFact]:
    """The headline of `qc report` for each field that has one, in the scheme's order.

    The same workspace gives the same facts, and they name nobody. Every annotator counts, also
    those whose labels were not accepted.
    """
    scheme = get_scheme(scheme) if isinstance(scheme, str) else scheme
    study = load_study(workspace, scheme, annotator_names(workspace, anonymous=True))
    simulated, facts = is_simulated(workspace), []
    for name, works in measure_fields(study).items():
        found, ratings = headline_of(works).agreement, headline_of(works).ratings
        if (value := found.coefficient().value) is not None:
            facts.append(
                AgreementFact(
                    field=name,
                    coefficient=TITLES[found.headline],
                    value=value,
                    ci95=found.coefficient().ci95,
                    percent=found.percent.value,
                    work=str(found.work),
                    turns=found.shared_items,
                    dialogues=found.shared_dialogues or 0,
                    annotators=len(set(ratings.rater[ratings.size[ratings.item] > 1].tolist())),
                    simulated=simulated,
                    method=_method(found, simulated),
                )
            )
    return facts


def _method(found: Agreement, simulated: bool) -> str:
    who = "simulated annotators, not people," if simulated else "annotators"
    how = "labelled blind" if found.work == "blind" else "corrected pre-tags, which can inflate it"
    interval = " The 95% interval is from the jackknife over dialogues."
    return (
        f"{TITLES[found.headline]}, on {found.measured.partition(';')[0]}. "
        f"It is between {who} who {how}."
        f"{interval if found.coefficient().ci95 else ''}"
    )
