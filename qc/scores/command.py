"""`qc score`: any number of runs beside the accepted labels, a constant and each other."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from annotate.llm.settings import BUILTIN
from annotate.output.files import check_output
from annotate.workspace import runs as stored
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import field_keys, schemes_present
from annotate.workspace.labels import Author
from annotate.workspace.model_costs import spending_by_account
from annotate.workspace.twin_choice import without_twins
from qc.scores.fields import score_field, wrong_turns
from qc.scores.files import write_page, write_wrong_turns
from qc.scores.results import RunScore, ScoreResult
from qc.scores.turns import LabelledTurn, labelled_turns
from schemas.errors import InputError, Notice
from schemas.fields import Field
from schemas.identity import spell_split
from schemas.scheme import Scheme


def score(
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    run: str | Sequence[str] | None = None,
    against: str | None = None,
    split: str | None = None,
    uncorrected: bool = False,
    all_runs: bool = False,
    csv: str | Path | None = None,
    html: str | Path | None = None,
) -> ScoreResult:
    """Compare one run or several, by default each scheme's newest, with the accepted labels.

    Args:
        workspace: The workspace's folder.
        scheme: Score this scheme only.
        run: The name of a run to score, or several names.
        against: The name of one more run to compare with.
        split: Score only the dialogues of this split, such as `test`.
        uncorrected: Leave out the accepted labels that were made by correcting a scored run.
        all_runs: Compare with every other run too.
        csv: A file to write all the wrong turns to.
        html: A file to write the scores and wrong turns to, as one page.
    """
    result, split = ScoreResult({}, []), split and spell_split(split)
    if csv and html and Path(csv).resolve() == Path(html).resolve():
        raise InputError(f"--csv and --html both name {csv}. Name two files.")
    for path in filter(None, (csv, html)):
        check_output(path)
    with open_workspace(workspace) as opened, opened.transaction(write=False):
        named = [stored.find_run(opened, n) for n in ([run] if isinstance(run, str) else run or ())]
        rival = [stored.find_run(opened, against)] if against else []
        for each in schemes_present(opened, scheme):
            known = stored.runs_of(opened, each.name)
            first = named or [one for one in known if one not in rival][:1]
            wanted = {
                one.name: one
                for one in (*first, *rival, *(known if all_runs else []))
                if one in known
            }
            if any(one in known for one in first):
                _score_scheme(opened, each, list(wanted.values()), split, uncorrected, result)
        scored = {one.run for one in result.runs}
        for name in (one.name for one in (*named, *rival) if one.name not in scored):
            result.warnings.append(
                Notice(name, "not scored: it drafted none of the labelled turns")
            )
    if result.runs and not result.fields:
        why = "; ".join(f"{notice.record}: {notice.reason}" for notice in result.warnings)
        raise InputError(f"No field can be scored. {why}.")
    if not result.fields:
        narrowed = " within --split or --uncorrected" if split or uncorrected else ""
        raise InputError(
            f"No turn has both a pre-tag and an accepted label{narrowed}. Accept corrections with "
            "`qc accept`, or draft labelled dialogues with `annotate pretag --accepted`."
        )
    result.warnings[:] = _merged(result.warnings)
    result.wrong.sort(key=lambda wrong: -(wrong.confidence or 0))
    if csv:
        result.files.append(write_wrong_turns(result, Path(csv)))
    if html:
        result.files.append(write_page(result, Path(html)))
    return result


def _merged(notices: Sequence[Notice]) -> list[Notice]:
    """Combine the warnings that have the same reason into one, which names all of their records."""
    reasons = dict.fromkeys(notice.reason for notice in notices)
    return [Notice(", ".join(n.record for n in notices if n.reason == r), r) for r in reasons]


def _score_scheme(
    workspace: Workspace,
    scheme: Scheme,
    runs: Sequence[Author],
    split: str | None,
    uncorrected: bool,
    result: ScoreResult,
) -> None:
    """Score the runs on every field of one scheme, and add the scores and warnings to `result`."""
    sources = [stored.source_of(workspace, run) for run in runs]
    related = {source.name: stored.related_runs(workspace, source) for source in sources}
    turns = list(labelled_turns(workspace, scheme, runs, split))
    if uncorrected:
        flattering = {name for names in related.values() for name in names}
        turns = [turn for turn in turns if turn.corrected not in flattering]
    # Of twins, the one that most runs drafted.
    drafts = Counter(turn.dialogue for turn in turns for _ in turn.drafts)
    kept = without_twins(workspace, scheme.name, drafts)
    twins = sum(turn.dialogue not in kept for turn in turns)
    turns = [turn for turn in turns if turn.dialogue in kept]
    if twins:
        reason = f"{twins:,} turns are left out, because a twin of theirs is scored"
        result.warnings.append(Notice(scheme.name, reason))
    result.warnings.extend(_warnings(scheme, turns, related))
    runs = [run for run in runs if any(run.name in turn.drafts for turn in turns)]
    listed = {one.run for one in result.runs}
    result.runs.extend(_priced(workspace, run) for run in runs if run.name not in listed)
    keys = field_keys(workspace, scheme)
    if not runs:
        return
    for field in scheme.fields:
        _score_runs(field, keys[field.name], turns, [run.name for run in runs], result)


def _score_runs(
    field: Field, key: str, turns: Sequence[LabelledTurn], runs: Sequence[str], result: ScoreResult
) -> None:
    """Score the runs on one field, and add their scores, wrong turns and warnings to `result`.

    Several runs are compared on the turns that all of them drafted, if there are any.
    """
    own = {run: [turn for turn in turns if turn.scores(run, field)] for run in runs}
    if not any(turn.gold.has(field) for turn in turns):
        reason = "not scored: its accepted values are missing or have no polarity"
        result.warnings.append(Notice(key, reason))
        return
    for run in runs:
        drafted = sum(run in turn.drafts and turn.gold.has(field) for turn in turns)
        if lost := drafted - len(own[run]):
            reason = f"{lost:,} turns are left out, where {run} has no value that can be scored"
            result.warnings.append(Notice(key, reason))
    if not (runs := [run for run in runs if own[run]]):
        return
    first, second = runs[0], next(iter(runs[1:]), None)
    result.fields[key] = score_field(field, own[first], first, second)
    shared = [turn for turn in own[first] if all(turn.scores(run, field) for run in runs)]
    if any(len(own[run]) > len(shared) for run in runs):
        reason = "no turn was drafted by all of these runs, so their scores cannot be compared"
        if shared:
            reason = f"the runs are compared on the {len(shared):,} turns that all of them drafted"
        reason += f" ({', '.join(f'{run} has {len(own[run]):,}' for run in runs)})"
        result.warnings.append(Notice(key, reason))
    for scored in (one for one in result.runs if one.run in runs):
        run = scored.run
        rival = first if shared and run != first else None
        scored.fields[key] = score_field(field, shared or own[run], run, rival)
        result.wrong.extend(wrong_turns(field, key, shared or own[run], run))


def _priced(workspace: Workspace, run: Author) -> RunScore:
    """Return a run's entry with its cost and tokens per turn, and no scores yet.

    A calibrated run has the cost of the run that it was made from.
    """
    source, model = stored.source_of(workspace, run), run.details.get("model")
    if model == BUILTIN:
        return RunScore(run.name, model, 0.0, 0.0, {})
    if (spent := spending_by_account(workspace).get(source.name)) is None or not spent.replies:
        return RunScore(run.name, model, None, None, {})
    turns = stored.turns_drafted(workspace, source.id)
    cost = None if spent.cost is None else spent.cost / turns
    return RunScore(run.name, model, cost, (spent.input_tokens + spent.output_tokens) / turns, {})


def _warnings(
    scheme: Scheme, turns: Sequence[LabelledTurn], related: Mapping[str, set[str]]
) -> Iterator[Notice]:
    """Yield warnings about accepted labels that were corrected from a scored run, or are doubtful.

    Doubtful ones are not recorded as people's work, or are of an older version of the scheme.
    `related` has, for each scored run, the names of the runs that share its drafts.
    """
    for name, sharing in related.items():
        if seen := [turn.corrected for turn in turns if turn.corrected in sharing]:
            what = "this very run"
            if set(seen) != {name}:
                what = "this run or one that shares drafts with it through a vote"
            yield Notice(
                f"{name} ({scheme.name})",
                f"{len(seen):,} of {len(turns):,} accepted labels came from correcting {what}, "
                "which flatters it. --uncorrected leaves them out",
            )
    if count := sum(not turn.by_people for turn in turns):
        reason = f"{count:,} of {len(turns):,} accepted labels are not recorded as people's work"
        yield Notice(scheme.name, reason)
    if count := sum(turn.version < scheme.version for turn in turns):
        yield Notice(
            scheme.name,
            f"{count:,} of {len(turns):,} accepted labels were given before version "
            f"{scheme.version} of the scheme. An option that came later is not scored on them",
        )
