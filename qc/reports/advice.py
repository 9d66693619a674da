"""The report's advice on what to do next. Each step answers one of its conclusions."""

import shlex
from collections.abc import Callable, Iterator, Sequence

from annotate.output.phrases import counted, listed
from qc.reports.contents import ReportBasis
from qc.reports.phrases import NAMED
from qc.reports.sections import reliability
from qc.reports.sections.comparison_results import comparison_steps
from qc.reports.sections.field_figures import has_numbers
from qc.reports.sections.reliability import UNRELIABLE, Reason
from qc.study.work_kinds import PREFILLED

Command = Callable[..., str]
"""A function that formats a command's words and arguments as text for the user to copy."""
_MORE_NEEDED = (Reason.NO_OVERLAP, Reason.FEW_ITEMS, Reason.NEAR_THE_BAR, Reason.ONLY_PREFILLED)
"""The reasons for an unsettled field that more shared, blind labelling would remove."""


def table_steps(basis: ReportBasis, exclude: Sequence[str], anonymous: bool) -> list[str]:
    """Return the advice on what to do next, for a report on a ratings table."""
    steps = []
    if poor := basis.report.flagged:
        option = shlex.join(_leave_out([*poor, *exclude], anonymous))
        steps.append(f"Retrain {listed(poor, NAMED)}, or leave them out with `{option}`.")
    steps += _about_labels(basis)
    if ordered := _fields_with(basis, Reason.MAY_BE_ORDERED):
        steps.append(f"If the numbers of {ordered} are a scale, give it in order in --categories.")
    if words := [name for name in basis.reasons if _may_be_a_scale(basis, name)]:
        steps.append(
            f"If the words of {listed(words, NAMED)} are a scale, give it in order with "
            "`--categories A,B,C --ordered`, so that near misses count."
        )
    if more := _fields_with(basis, *_MORE_NEEDED):
        steps.append(f"Have more items rated by two or more people, to settle {more}.")
    alone = any(each.shared_dialogues is None for each in basis.report.fields.values())
    if alone and basis.report.layout not in ("cross", "rater-rows"):
        steps.append(
            "If the items are turns of dialogues, add a dialogue column: the intervals need it."
        )
    return steps


def workspace_steps(
    basis: ReportBasis, command: Command, exclude: Sequence[str], anonymous: bool
) -> list[str]:
    """Return the advice on what to do next, with commands to copy, for a report on a workspace."""
    report = basis.report
    judging = (s for each in report.comparisons for s in comparison_steps(each, command))
    steps = list(dict.fromkeys(judging))
    if report.comparisons and not report.fields:
        return steps
    poor = sorted({flag.annotator for flag in report.flags if flag.poor})
    leave_out, own = _leave_out([*poor, *exclude], anonymous), []
    if poor:
        own.append(
            f"Retrain {listed(poor, NAMED)}, and see the figures without them: "
            f"{command('qc report', *leave_out)}."
        )
    if others := sorted({*report.flagged} - {*poor}):
        own.append(f"Read some recent answers of {listed(others, NAMED)}, and ask about workload.")
    own += [
        *_about_labels(basis),
        *_more_work(basis, command),
        *_accepting(basis, command, leave_out),
    ]
    return (own or [f"Check the labels against the rules: {command('qc audit')}."]) + steps


def _leave_out(names: Sequence[str], anonymous: bool) -> Sequence[str]:
    """Return the `--exclude` option for these annotators, with a placeholder if `anonymous`."""
    gone = ",".join(f'"{name}"' if "," in name else name for name in sorted({*names}))
    return ("--exclude", "NAMES" if anonymous else gone) if gone else ()


def _fields_with(basis: ReportBasis, *reasons: Reason) -> str:
    """Return, as a phrase, the names of the fields that have one of these reasons, or "" if none
    has.
    """
    names = [n for n in basis.reasons if _cause(basis, n) in reasons and _is_labelled(basis, n)]
    return listed(names, NAMED) if names else ""


def _cause(basis: ReportBasis, name: str) -> Reason:
    """Return the reason that the advice on a field should address.

    It differs from the judged reason where an earlier round or a flagged annotator pulls the figure
    down.
    """
    reason, rest = basis.reasons[name], basis.field_figures[name].without_flagged
    if reason is Reason.NEAR_THE_BAR and rest and rest.work != PREFILLED:
        reason = Reason.AGREED if reliability.by_agreement(rest) is Reason.AGREED else reason
    pooled = reason in (
        Reason.CHANCE,
        Reason.TOO_LOW,
        Reason.LABEL_NEAR_CHANCE,
        Reason.NEAR_THE_BAR,
    )
    return (
        Reason.UNEVEN if pooled and reliability.has_improved(basis.field_figures[name]) else reason
    )


def _may_be_a_scale(basis: ReportBasis, name: str) -> bool:
    """Tell whether a field's agreement is lowish and its labels were measured as having
    no order.
    """
    found, field_figures = basis.report.fields[name], basis.field_figures[name]
    words = len(found.shares) > 2 and not has_numbers(found)
    unordered = found.headline.endswith("nominal") and words and not field_figures.near_chance
    return unordered and _cause(basis, name) in (Reason.NEAR_THE_BAR, Reason.TOO_LOW)


def _is_labelled(basis: ReportBasis, name: str) -> bool:
    """Tell whether a field has annotators' labels, or else rating scores that call for action."""
    return bool(basis.field_figures[name].agreement) or basis.reasons[name] is not Reason.NO_OVERLAP


def _about_labels(basis: ReportBasis) -> Iterator[str]:
    """Yield advice on low agreement: definitions to rewrite, and disagreements to go through.

    A definition is blamed only where a label is near chance, or a pair is clearly confused.
    """
    unexplained: dict[Reason, list[str]] = {Reason.CHANCE: [], Reason.TOO_LOW: []}
    rewrites = []
    for name, field_figures in basis.field_figures.items():
        reason, rest = _cause(basis, name), field_figures.without_flagged
        paired = {label for pair in field_figures.confused for label in pair.labels}
        alone = [each for each in field_figures.near_chance if each.label not in paired]
        if alone and not reliability.has_improved(field_figures):
            rewrites.append(
                f"Rewrite the definition{'s' if len(alone) > 1 else ''} of "
                f"{reliability.quoted(alone)} in {name}: people do not agree on where "
                f"{'they apply' if len(alone) > 1 else 'it applies'}."
            )
        rewrites += [
            f"Rewrite the definitions of “{pair.labels[0]}” and “{pair.labels[1]}” in {name}, or "
            f"merge them: they are mixed up in {pair.times:,} of {pair.disagreements:,} "
            "disagreements."
            for pair in field_figures.confused
            if not reliability.has_improved(field_figures)
        ]
        if reason in unexplained and not (field_figures.confused or alone):
            unexplained.get(reliability.by_agreement(rest) if rest else reason, []).append(name)
    yield from rewrites[:NAMED]
    if names := unexplained[Reason.CHANCE]:
        yield (
            f"Find out why the answers on {listed(names, NAMED)} are unrelated: check that they "
            "are matched with the right items, and that people understood the task."
        )
    if names := unexplained[Reason.TOO_LOW]:
        yield f"Go through the disagreements on {listed(names, NAMED)} with the annotators."
    if basis.at_odds:
        yield f"Give some of the work of {listed(basis.at_odds, NAMED)} to a further annotator."
    if same := _fields_with(basis, Reason.ONE_LABEL):
        yield f"Have people share some examples in which {same} should vary."


def _more_work(basis: ReportBasis, command: Command) -> Iterator[str]:
    """Yield advice on which further labelling or correction to send out, with the commands."""
    if elsewhere := _fields_with(basis, Reason.LOW_IN_OTHER_WORK):
        yield f"Go through the disagreements on {elsewhere} in the work that is below the bar."
    if uneven := _fields_with(basis, Reason.UNEVEN):
        yield (
            f"Have the weaker work on {uneven} labelled again, or report on a round by itself: "
            f"{command('qc report --round NAME')}."
        )
    if rated := _fields_with(basis, Reason.RATED_LOW, Reason.RATED_DOUBTFUL):
        middle = max(each.middle for own in basis.field_figures.values() for each in own.rated)
        push = "annotate push correction --annotators A,B --round NAME --again --rated-below"
        again = command(push, f"{middle:g}")
        yield f"Have the labels of {rated} that were rated low corrected: {again}."
    if worded := _fields_with(basis, Reason.OTHER_WORDS):
        yield f"Read the differing {worded} side by side, on the page that --html writes."
    more = "annotate push correction --annotators A,B --round NAME --blind 0.5 --overlap 2"
    more_again = f"{more} --again"
    if basis.in_sheets:
        more = more_again = "exports review sheet.xlsx --blank"
    if unsettled := _fields_with(basis, *_MORE_NEEDED):
        yield (
            f"To settle {unsettled}, have two people label more of the same dialogues without "
            f"seeing drafts: {command(more)}."
        )
    elif not basis.report.fields and not basis.report.round:
        if any(each.record.imported for each in basis.report.schemes.values()):
            again = command(more_again)
            yield f"To measure agreement, have two people label some dialogues again: {again}."
        else:
            first = "annotate push correction --annotators A,B --overlap 2 --blind 0.2"
            drafted = any(each.dataset for each in basis.report.schemes.values())
            lead = (
                "Send out work"
                if drafted
                else f"Run {command('annotate pretag')}, and send out work"
            )
            yield f"{lead}: {command(first)}."


def _accepting(basis: ReportBasis, command: Command, leave_out: Sequence[str]) -> Iterator[str]:
    """Yield advice to settle open disputes or, if no field is unreliable, to accept
    waiting labels.
    """
    report = basis.report
    if disputes := sum(each.record.open_disputes for each in report.schemes.values()):
        send = command("annotate push adjudication --annotators A")
        if basis.in_sheets:
            send = command("qc disputes --sheet disputes.xlsx")
        yield f"Settle {counted(disputes, 'open dispute')}: {send}."
        return
    waiting = any(each.record.waiting for each in report.schemes.values())
    if waiting and not report.round and UNRELIABLE not in report.judged.values():
        sure = all(why in (Reason.AGREED, Reason.SENTENCES) for why in basis.reasons.values())
        lead = "Accept the labels" if sure else "When you are satisfied, decide which labels stand"
        yield f"{lead}: {command('qc accept', *leave_out)}."
