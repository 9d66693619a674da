"""The report as one HTML page that needs no network."""

import json
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2

from annotate.output.tables import Cell, numeric_columns, text_of, visible, without_empty_columns
from qc.reports.charts import comparison_figure, course_figure
from qc.reports.contents import Report
from qc.reports.listed_turns import ListedTurn
from qc.reports.phrases import SIMULATED
from qc.reports.sections.dataset import distribution_key
from qc.reports.sections.disagreements import HISTORY_SHOWN
from qc.reports.study_tables import all_tables, note_tables
from qc.reports.study_turns import criterion_key
from qc.study.work_kinds import WORK_TITLES
from schemas.estimates import Estimate

MOST_ANSWERS = 200_000
"""The most answers that the HTML page lists. Turns with notes or disagreement are kept first."""
_FOLDER = Path(__file__).parent
_LEAST = -0.25
"""The value at the left end of the axis on which intervals are drawn. The right end is 1."""


def page_of(report: Report, turns: Sequence[ListedTurn]) -> str:
    """Return the report as the text of one self-contained HTML page, with its turns listed."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    figures = {
        name: b64encode(drawn).decode()
        for name, scheme in report.schemes.items()
        if scheme.dataset and (drawn := course_figure(scheme.dataset, "svg", report.simulated))
    }
    tables = {
        table.key: without_empty_columns(table)
        for table in (*all_tables(report), *note_tables(turns))
    }
    script, kept = (_FOLDER / "report.js").read_text(encoding="utf-8"), _kept(turns)
    return templates.get_template("report.html.j2").render(
        report=report,
        tables=tables,
        studied=[name for name in report.schemes if f"{name}-replacement" in tables],
        figures=figures,
        distribution_key=distribution_key,
        charts=[b64encode(comparison_figure(c, "svg") or b"").decode() for c in report.comparisons],
        simulated=SIMULATED,
        works=WORK_TITLES,
        text_of=text_of,
        numeric_columns=numeric_columns,
        criterion_key=criterion_key,
        marks=_marks,
        place=_place,
        link=_link,
        listed=len(kept),
        unlisted=len(turns) - len(kept),
        data=_data(kept),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _link(**query: str | None) -> str:
    """Return a link to the page's list of turns, with the given filters applied."""
    return "#turns?" + urlencode({k: visible(value) for k, value in query.items() if value})


def _kept(turns: Sequence[ListedTurn]) -> list[ListedTurn]:
    """Return the turns that fit within `MOST_ANSWERS`, those with the most disagreement first."""
    kept, room = [], MOST_ANSWERS
    for turn in sorted(turns, key=lambda t: (not t.notes, not t.differing, t.closeness)):
        if (room := room - max(len(turn.answers), 1)) >= 0:
            kept.append(turn)
    return sorted(kept, key=lambda turn: (not turn.differing, turn.closeness))


def _data(turns: Sequence[ListedTurn]) -> str:
    """Return the turns as compact JSON for report.js, in which repeated texts are stored once."""
    texts: dict[str, int] = {}
    dialogues: dict[int, int] = {}
    said: list[Any] = []

    @cache
    def codes(*words: str) -> tuple[int, ...]:
        return tuple(texts.setdefault(word, len(texts)) for word in words)

    rows = []
    for turn in turns:
        if id(turn.said) not in dialogues:
            dialogues[id(turn.said)] = len(said)
            said.append([codes(*line) for line in turn.said])
        answers = [
            [
                codes(answer.annotator, answer.work, answer.round, *answer.marks),
                *(codes(name, given.text, *given.labels) for name, given in answer.fields.items()),
            ]
            for answer in turn.answers
        ]
        differing = [codes(*pair) for pair in turn.differing]
        notes = [codes(note.kind, note.author, note.text, note.place) for note in turn.notes]
        place = [*codes(turn.dialogue, turn.turn), dialogues[id(turn.said)], *turn.span]
        rows.append([place, answers, differing, notes])
    data = {
        "texts": [*map(visible, texts)],
        "dialogues": said,
        "turns": rows,
        "history": HISTORY_SHOWN,
        "works": WORK_TITLES,
    }
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _marks(cell: Cell) -> list[float] | None:
    """Return where to draw an estimate's low end, value and high end, in percent of the axis."""
    if not isinstance(cell, Estimate) or cell.value is None:
        return None
    low, high = cell.ci95 or (cell.value, cell.value)
    return [_place(value) for value in (low, cell.value, high)]


def _place(value: float) -> float:
    """Return where a value lies on the axis of the intervals, in percent of its length."""
    return round(100 * (min(max(value, _LEAST), 1) - _LEAST) / (1 - _LEAST), 1)
