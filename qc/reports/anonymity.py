"""The parts of a report as they may be shared: figures, label names and numbered annotators.

Each is built anew from what is allowed. So an attribute that is added to the lead's report stays
out of a shared one until it is listed here.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from annotate.privacy.pseudonyms import SharedNames
from qc.estimates.results import Estimates
from qc.reports.listed_turns import GivenValue, ListedAnswer, ListedTurn, Note
from qc.study.answers import Study
from schemas.errors import Notice


def shared_study(study: Study, names: SharedNames) -> Study:
    """Return a copy of a study that is safe to share: rounds are numbered and comments removed.

    Its annotators must have been numbered when it was loaded.
    """
    given = [
        replace(
            answer,
            label=replace(
                answer.label,
                round=answer.label.round and names.round(answer.label.round),
                comment="",
            ),
        )
        for answer in study.given
    ]
    return replace(study, given=given)


def shared_estimates(found: Estimates, scheme: str, names: SharedNames) -> Estimates:
    """Return a copy of the corpus estimates that is safe to share, with runs and rounds
    numbered.
    """
    bases = [
        replace(
            basis,
            run=basis.run and names.run(basis.run),
            passed_over=basis.passed_over and names.run(basis.passed_over),
            rounds=[names.round(name) for name in basis.rounds],
        )
        for basis in found.bases
    ]
    return Estimates(
        fields=found.fields,
        means=found.means,
        why=found.why,
        bases=bases,
        method=found.method,
        left_out=[Notice(names.round(one.record), one.reason) for one in found.left_out],
        warnings=[Notice(scheme, one.reason) for one in found.warnings],
    )


def shared_turns(turns: Iterable[ListedTurn], *, of_table: bool) -> Iterator[ListedTurn]:
    """Yield copies of the listed turns that are safe to share, showing only who gave which label.

    Dialogues and a table's items get running numbers. Dialogue text, sentences, comments and the
    details of findings are dropped.
    """
    dialogues: dict[str, int] = {}
    items: dict[tuple[str, str], int] = {}
    for turn in turns:
        number = dialogues.setdefault(turn.dialogue, len(dialogues) + 1)
        item = items.setdefault((turn.dialogue, turn.turn), len(items) + 1)
        shared = ListedTurn(
            dialogue=f"dialogue-{number}" if turn.dialogue else "",
            turn=str(item) if of_table else turn.turn,
            answers=[_shared_answer(answer) for answer in turn.answers],
            differing=turn.differing,
            closeness=turn.closeness,
            notes=[Note(n.kind, "", "") for n in turn.notes if n.kind not in ("comment", "flag")],
        )
        if shared.answers or shared.notes:
            yield shared


def _shared_answer(answer: ListedAnswer) -> ListedAnswer:
    """Return a copy of an answer that keeps its label names and none of its free text."""
    fields = {
        name: GivenValue(", ".join(given.labels), given.labels)
        for name, given in answer.fields.items()
    }
    return ListedAnswer(answer.annotator, answer.work, fields, answer.round, answer.marks)
