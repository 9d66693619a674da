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
from schemas.consensus.verdicts import answers_mark, lettered_answers, weigh_verdicts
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
    for turn, own_rows in parts.items():
        place = f"{corpus.file}, {dialogue.id}" + ("" if turn == WHOLE else f", turn {turn}")
        filled = {n: own for n, own in own_rows.items() if any(v is not None for v in own.values())}
        written = carry_beliefs(scheme, filled)
        letters = {work.chosen[number] for number in own_rows if number in work.chosen}
        try:
            chosen = _chosen_author(letters, bool(written), answers, turn)
        except ValueError as error:
            corpus.skip(place, str(error), "row")
            continue
        earlier = [x for x in weighed if (x.verdict.judge, x.verdict.turn) == (judge.id, turn)]
        last = earlier[-1].verdict if earlier else None
        same = last and ({x.turn: x.values for x in last.written}, last.chosen) == (written, chosen)
        if same and earlier[-1].lapsed and labelling.was_read_before(corpus):
            corpus.skip(place, _CHANGED, "row")
            continue
        labelling.turns += len(own_rows)
        labelling.verdicts += len(own_rows)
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


def _chosen_author(
    letters: set[str], also_wrote: bool, answers: Mapping[int, Track], turn: int
) -> int | None:
    """Return the annotator whose answer the judge chose by its letter, or None if they chose none.

    Raises ValueError, with the remedy, where the choice is not clear.
    """
    if not letters:
        return None
    if len(letters) > 1 or also_wrote:
        whole = " for the whole dialogue" if turn == WHOLE else ""
        raise ValueError(f"choose one answer{whole}, or fill in the fields, but not both")
    offered = {
        letter: answer.author
        for letter, answer in lettered_answers(answers.values()).items()
        if turn == WHOLE or turn in answer.values
    }
    if (letter := min(letters)) not in offered:
        raise ValueError(f"there is no answer {letter!r:.20}. Write {' or '.join(offered)}")
    return offered[letter]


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
