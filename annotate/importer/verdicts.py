"""Storing a judge's table as verdicts on the annotators' answers, for `annotate import --judge`."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from annotate.corpora.cells import carry_beliefs
from annotate.corpora.corpus import Corpus, ReadLabels, speaker_name
from annotate.corpora.repeated_concerns import check_repeats
from annotate.importer.answer_notices import turns_in_words
from annotate.importer.authors import FileAuthor
from annotate.importer.judged_values import JudgedValues
from annotate.importer.labels import ImportedLabels
from annotate.output.phrases import listed
from annotate.workspace.database import Workspace, utc_time
from annotate.workspace.decisions import add_verdict
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.labels import add_label
from annotate.workspace.outcomes import outcome_once_seen
from schemas.consensus.evidence import WHOLE, Evidence, Policy
from schemas.consensus.outcome import HELD_BACK, HUNG, IMPORTED, Outcome
from schemas.consensus.verdicts import (
    answers_mark,
    judges_to_hear,
    lettered_answers,
    weigh_verdicts,
)
from schemas.dialogue import Dialogue, Values
from schemas.origins import Mode, Supplied
from schemas.tracks import Track

_CHANGED = (
    "its answers have changed since the sheet was written. Write a new one with `qc disputes`"
)


def store_verdict(
    workspace: Workspace,
    labelling: ImportedLabels,
    corpus: Corpus,
    dialogue: Dialogue,
    work: ReadLabels,
    judge_name: str | None,
) -> None:
    """Store one judge's rows for a dialogue as a verdict on the annotators' current answers."""
    name = speaker_name(work.annotator or judge_name or "judge")
    if labelling.erasures.refuses_annotator(name):
        corpus.tally("a removed annotator's labels for a dialogue were left out", "removed")
        return
    judge = labelling.author(FileAuthor(name, "annotator", "people", details={"imported": True}))
    reader = labelling.reader(dialogue.scheme)
    evidence = reader.read(dialogue)
    answers = evidence.tracks(reader.policy)
    rows = _usable_rows(corpus, dialogue, work, answers)
    weighed = weigh_verdicts(evidence, reader.policy, answers)
    # Each turn gets a verdict of its own, as in Label Studio, so that removing an annotator voids
    # only the verdicts on their turns. Beliefs carry over, so they are judged as a whole dialogue.
    scheme = evidence.versions.newest
    parts = (
        {WHOLE: rows} if scheme.belief_fields and rows else {n: {n: own} for n, own in rows.items()}
    )
    by_vote = outcome_once_seen(
        replace(evidence, verdicts=(), discard_if_disputed=False), reader.policy
    )
    for turn, own_rows in parts.items():
        place = f"{corpus.file}, {dialogue.id}" + ("" if turn == WHOLE else f", turn {turn}")
        filled = {n: own for n, own in own_rows.items() if any(v is not None for v in own.values())}
        try:
            picks = _chosen_answers(work, own_rows, answers, by_vote, turn == WHOLE)
        except ValueError as error:
            lost = (
                ". Until then, the dialogue has no verdict from this file" if turn == WHOLE else ""
            )
            corpus.skip(place, f"{error}{lost}", "row")
            continue
        # One letter alone takes a whole answer, unless that would undo a verdict on another part.
        partly_judged = turn == WHOLE and any(x.verdict.written and x.places for x in weighed)
        chosen, written = None, {}
        if len(set(picks.values())) == 1 and not filled and not partly_judged:
            chosen = next(iter(picks.values())).author
        elif not (
            written := _written_values(
                corpus, place, evidence, reader.policy, by_vote, answers, filled, picks
            )
        ):
            continue
        earlier = [x for x in weighed if (x.verdict.judge, x.verdict.turn) == (judge.id, turn)]
        last = earlier[-1].verdict if earlier else None
        same = last and ({x.turn: x.values for x in last.written}, last.chosen) == (written, chosen)
        if same and earlier[-1].lapsed and labelling.was_read_before(corpus):
            corpus.skip(place, _CHANGED, "row")
            continue
        labelling.turns += len(own_rows)
        # A letter or a cell in one row can decide the other turns of a dialogue with beliefs.
        whole_answer = answers[chosen].values if chosen is not None and turn == WHOLE else ()
        labelling.verdicts += len(written or whole_answer or own_rows)
        if same and not earlier[-1].lapsed:
            continue
        origin = Supplied(mode=Mode.ADJUDICATION)
        add_verdict(
            workspace,
            dialogue.id,
            turn,
            judge.id,
            utc_time(),
            judged=[
                x.id for one in answers.values() for x in one.labels if turn in (WHOLE, x.turn)
            ],
            chosen=chosen,
            written=[
                add_label(workspace, dialogue.id, number, judge.id, values, origin=origin)
                for number, values in written.items()
            ],
            decision=labelling.decision(corpus, IMPORTED),
        )
    _warn_of_what_is_left(reader, corpus, dialogue, judge.id)


def _chosen_answers(
    work: ReadLabels,
    turns: Collection[int],
    answers: Mapping[int, Track],
    by_vote: Outcome,
    whole: bool,
) -> dict[int, Track]:
    """Return the answer whose letter the judge wrote, for each of the `turns` that has a letter.

    Raises ValueError, with the remedy, where the choice is not clear.
    """
    letters = {turn: work.chosen[turn] for turn in turns if turn in work.chosen}
    if letters and (bad := sorted(n for n in work.unusable if whole or n in turns)):
        # The letter would put an annotator's value where the judge wanted another.
        raise ValueError(f"a cell at {turns_in_words(bad)} is unusable. Correct it")
    chosen = {}
    for turn, letter in letters.items():
        disputed = by_vote.fields("disputed").get(turn, {})
        unsettled = [
            name
            for name, one in disputed.items()
            if one.reason != HELD_BACK and work.track[turn].get(name) is None
        ]
        offered = {
            own: answer
            for own, answer in lettered_answers(answers.values()).items()
            if turn in answer.values
            and (not unsettled or any(answer.value(turn, name) is not None for name in unsettled))
        }
        if letter not in offered:
            about = f" for {listed(unsettled)}" if unsettled else ""
            raise ValueError(
                f"there is no answer {letter!r:.20}{about} at turn {turn}. "
                f"Write {' or '.join(offered) or 'the value itself'}"
            )
        chosen[turn] = offered[letter]
    return chosen


def _written_values(
    corpus: Corpus,
    place: str,
    evidence: Evidence,
    policy: Policy,
    by_vote: Outcome,
    answers: Mapping[int, Track],
    filled: Mapping[int, Values],
    chosen: Mapping[int, Track],
) -> dict[int, Values]:
    """Return a judge's cells and letters as labels by turn.

    If some beliefs lack a cell or are unclear, say which, and return no label.
    """
    scheme = evidence.versions.newest
    if not chosen and not scheme.belief_fields:
        return dict(filled)
    judged = JudgedValues(
        scheme, evidence.dialogue, list(answers.values()), policy, by_vote, filled, chosen
    )
    typed = {(n, name) for n, own in filled.items() for name, v in own.items() if v is not None}
    values, unclear = check_repeats(scheme, judged.values(), typed)
    for cell in unclear:
        reason = (
            f"{cell.field} is unclear at turn {cell.turn}, so the dialogue's verdict was not stored"
        )
        corpus.skip(place, f"{reason}: {cell.reason}", "row")
    for name, turns in judged.lacking.items():
        reason = (
            f"{name} also needs a value at {turns_in_words(turns)}, so the dialogue's verdict was "
            "not stored. Write there all that is then in force, or none"
        )
        corpus.skip(place, reason, "row")
    return {} if judged.lacking or unclear else carry_beliefs(scheme, values)


def _warn_of_what_is_left(
    reader: EvidenceReader, corpus: Corpus, dialogue: Dialogue, judge: int
) -> None:
    """Say for whom a judge's verdicts on a dialogue wait, and which of its disputes they leave."""
    evidence, place = reader.read(dialogue), f"{corpus.file}, {dialogue.id}"
    weighed = weigh_verdicts(evidence, reader.policy, evidence.tracks(reader.policy))
    turns = {turn for one in weighed if one.verdict.judge == judge for turn, _ in one.places}
    if not turns:
        return
    awaited = {
        one for turn in turns for one in judges_to_hear(evidence, reader.policy, weighed, turn)
    }
    if awaited:
        names = listed(sorted(reader.authors[one].name for one in awaited))
        reason = (
            f"this verdict waits for {names}, to whom the dispute was sent in Label Studio; pull "
            "their answer, or end that round with `annotate round close`"
        )
        corpus.warn(place, reason, "accepted")
    alone = replace(evidence, still_judging={}, discard_if_disputed=False)
    for turn, why in outcome_once_seen(alone, reader.policy).disputes().items():
        remedy = "have another judge look at it" if why == HUNG else "give it a letter or a value"
        corpus.warn(
            f"{place}, turn {turn}", f"it is still in dispute ({why}); {remedy}", "accepted"
        )


def _usable_rows(
    corpus: Corpus, dialogue: Dialogue, work: ReadLabels, answers: Mapping[int, Track]
) -> dict[int, Values]:
    """Return a judge's values by turn, without the turns that nobody has answered.

    Turns whose answers have changed since the judge's sheet was written are left out too. Where
    beliefs carry over, such a turn takes the whole dialogue with it.
    """
    stale = {n for n, mark in work.marks.items() if mark != answers_mark(answers.values(), n)}
    if stale and any(answer.beliefs for answer in answers.values()):
        corpus.skip(f"{corpus.file}, {dialogue.id}", _CHANGED, "row")
        return {}
    usable = {}
    for turn, values in work.track.items():
        place = f"{corpus.file}, {dialogue.id}, turn {turn}"
        if not any(turn in answer.values for answer in answers.values()):
            reason = "no annotator has answered it, so there is nothing to judge"
            corpus.skip(place, f"{reason}. Import their labels first, or use `annotate set`", "row")
        elif turn in stale:
            corpus.skip(place, _CHANGED, "row")
        else:
            usable[turn] = values
    return usable
