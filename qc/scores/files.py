"""The wrong turns as CSV, and all of `qc score` as a page that needs no network or script."""

from collections import Counter
from pathlib import Path

import jinja2

from annotate.output.files import writing
from annotate.output.tables import numeric_columns, text_of, to_csv, without_empty_columns
from qc.scores.results import ScoreResult, WrongTurn
from qc.scores.tables import answers, score_tables, wrong_table

_MOST_ON_A_PAGE = 200
"""The most wrong turns that the HTML page shows for each run and field."""


def write_wrong_turns(result: ScoreResult, path: Path) -> Path:
    """Write every wrong turn to a CSV file that only its owner can read, and return the path."""
    with writing(path, private=True) as partial:
        partial.write_bytes(to_csv(wrong_table(result)).encode("utf-8-sig"))
    return path


def write_page(result: ScoreResult, path: Path) -> Path:
    """Write the scores and wrong turns to an HTML page that only its owner can read; return the
    path.
    """
    counts = Counter[tuple[str, str]]()
    shown: dict[tuple[str, str], list[WrongTurn]] = {}
    for wrong in result.wrong:
        key = wrong.field, wrong.run
        counts[key] += 1
        if counts[key] <= _MOST_ON_A_PAGE:
            shown.setdefault(key, []).append(wrong)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("qc", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = templates.get_template("scores/page.html.j2").render(
        answers=answers(result),
        warnings=result.warnings,
        tables=[*map(without_empty_columns, score_tables(result))],
        wrong=sorted(shown.items()),
        counts=counts,
        text_of=text_of,
        numeric_columns=numeric_columns,
    )
    with writing(path, private=True) as partial:
        partial.write_text(page, encoding="utf-8")
    return path
