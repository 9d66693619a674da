"""Storing a judge's table as verdicts on the annotators' answers, for `annotate import --judge`."""

from collections.abc import Mapping

from annotate.corpora.cells import carry_beliefs
from annotate.corpora.corpus import Corpus, ReadLabels, speaker_name
from annotate.importer.authors import FileAuthor
from annotate.importer.labels import ImportedLabels
from annotate.workspace.database import Workspace, utc_time
from annotate.workspace.decisions import add_verdict
from annotate.workspace.labels import add_label
from schemas.consensus.evidence import WHOLE
from schemas.consensus.outcome import IMPORTED
from schemas.consensus.verdicts import answers_mark, weigh_verdicts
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
    track = carry_beliefs(evidence.versions.newest, _usable_rows(corpus, dialogue, work, answers))
    labelling.count(dialogue, [track])
    labelling.verdicts += len(track)
    weighed = weigh_verdicts(evidence, reader.policy, answers)
    # Each turn gets a verdict of its own, as in Label Studio, so that removing an annotator voids
    # only the verdicts on their turns. Beliefs carry over, so they are judged as a whole dialogue.
    has_ledger = evidence.versions.newest.carried is not None
    parts = {WHOLE: track} if has_ledger else {turn: {turn: own} for turn, own in track.items()}
    origin = Supplied(mode=Mode.ADJUDICATION)
    for judged_turn, rows in parts.items():
        earlier = [
            x for x in weighed if (x.verdict.judge, x.verdict.turn) == (judge.id, judged_turn)
        ]
        if earlier and {x.turn: x.values for x in earlier[-1].verdict.written} == rows:
            if not earlier[-1].lapsed:
                continue
            if labelling.was_read_before(corpus):
                labelling.verdicts -= len(rows)
                place = (
                    dialogue.id if judged_turn == WHOLE else f"{dialogue.id}, turn {judged_turn}"
                )
                corpus.skip(f"{corpus.file}, {place}", _CHANGED, "row")
                continue
        written = [
            add_label(workspace, dialogue.id, turn, judge.id, values, origin=origin)
            for turn, values in rows.items()
        ]
        if written:
            add_verdict(
                workspace,
                dialogue.id,
                judged_turn,
                judge.id,
                utc_time(),
                judged=[
                    x.id
                    for one in answers.values()
                    for x in one.labels
                    if judged_turn in (WHOLE, x.turn)
                ],
                written=written,
                decision=labelling.decision(corpus, IMPORTED),
            )


def _usable_rows(
    corpus: Corpus, dialogue: Dialogue, work: ReadLabels, answers: Mapping[int, Track]
) -> dict[int, Values]:
    """Return a judge's values by turn, without the turns that nobody has answered.

    Turns whose answers have changed since the judge's sheet was written are left out too.
    """
    usable = {}
    for turn, values in work.track.items():
        place, mark = f"{corpus.file}, {dialogue.id}, turn {turn}", work.marks.get(turn)
        if not any(turn in answer.values for answer in answers.values()):
            reason = "no annotator has answered it, so there is nothing to judge"
            corpus.skip(place, f"{reason}. Import their labels first, or use `annotate set`", "row")
        elif mark and mark != answers_mark(answers.values(), turn):
            corpus.skip(place, _CHANGED, "row")
        else:
            usable[turn] = values
    return usable
