"""The report's tables as CSV, Markdown and LaTeX. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from annotate.atomic import replacing
from qc.reporting.contents import Report
from qc.reporting.figures import comparison_figure, course_figure
from qc.reporting.study_tables import all_tables
from qc.reporting.tables import Cell, Table, text_of
from qc.stats.estimates import Estimate

_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "α": r"$\alpha$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "–": "--",
    "“": "``",
    "”": "''",
}


def write_tables(report: Report, folder: Path) -> list[Path]:
    """Each table in three formats, the methods paragraph, and each figure as PDF."""
    prefix, mark = ("simulated-", "Simulated. ") if report.simulated else ("", "")
    files = {"methods.txt": f"{report.methods}\n".encode()}
    for table in all_tables(report):
        files[f"{table.key}.csv"] = to_csv(table).encode("utf-8-sig")
        files[f"{table.key}.md"] = to_markdown(table, mark).encode()
        files[f"{table.key}.tex"] = to_latex(table, mark).encode()
    for name, scheme in report.schemes.items():
        if scheme.dataset and (figure := course_figure(scheme.dataset, "pdf", report.simulated)):
            files[f"{name}-course.pdf"] = figure
    for number, compared in enumerate(report.comparisons, 1):
        if figure := comparison_figure(compared, "pdf"):
            files[f"comparison-{number}-scenarios.pdf"] = figure
    for name, content in files.items():
        with replacing(folder / f"{prefix}{name}") as partial:
            partial.write_bytes(content)
    return [folder / f"{prefix}{name}" for name in files]


def to_csv(table: Table) -> str:
    """Unrounded, with the ends of each interval in columns of their own."""
    wide = [
        any(isinstance(cell, Estimate) for cell in cells) for cells in zip(*table.rows, strict=True)
    ]

    def spread(row: Sequence[Cell]) -> Iterator[object]:
        for cell, interval in zip(row, wide, strict=True):
            if isinstance(cell, Estimate):
                yield from (cell.value, *(cell.ci95 or (None, None)))
            else:
                yield from (_inert(cell), *[None, None] * interval)

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(
        title + end
        for title, interval in zip(table.columns, wide, strict=True)
        for end in ("", *[" low", " high"] * interval)
    )
    writer.writerows(map(spread, table.rows))
    return text.getvalue()


def to_markdown(table: Table, mark: str = "") -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_<>|$&#~!]|\](?=[(\[]))", r"\\\1", " ".join(text.split()))

    def line(cells: Sequence[Cell]) -> str:
        return f"| {' | '.join(escape(text_of(cell)) for cell in cells)} |"

    rule = "|" + "".join("---:|" if right else "---|" for right in numeric_columns(table))
    body = [line(table.columns), rule, *map(line, table.rows)]
    parts = [f"**{escape(mark + table.title)}**", "\n".join(body), *map(escape, table.notes)]
    return "\n\n".join(parts) + "\n"


def to_latex(table: Table, mark: str = "") -> str:
    """It needs the booktabs package."""

    def escape(text: str) -> str:
        return "".join(_LATEX.get(char, char) for char in " ".join(text.split()))

    def line(cells: Sequence[Cell]) -> str:
        return " & ".join(escape(text_of(cell)) for cell in cells) + r" \\"

    layout = "".join("r" if right else "l" for right in numeric_columns(table))
    caption = escape(" ".join([f"{mark}{table.title}.", *table.notes]))
    lines = [
        *(r"\begin{table}", r"\centering\small", rf"\begin{{tabular}}{{{layout}}}", r"\toprule"),
        *(line(table.columns), r"\midrule", *map(line, table.rows), r"\bottomrule"),
        *(
            r"\end{tabular}",
            rf"\caption{{{caption}}}",
            rf"\label{{tab:{table.key}}}",
            r"\end{table}",
        ),
    ]
    return "\n".join(lines) + "\n"


def numeric_columns(table: Table) -> list[bool]:
    return [not any(isinstance(c, str) for c in cells) for cells in zip(*table.rows, strict=True)]


def _inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that starts like a formula."""
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell
