"""The files that a report writes. None replaces a file that tomkit did not write."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from annotate.output.files import check_output, is_ours, writing
from annotate.output.latex import latex_text, to_latex
from annotate.output.tables import to_csv, to_markdown, visible, without_empty_columns
from qc.reports.charts import comparison_figure, course_figure
from qc.reports.contents import Report
from qc.reports.listed_turns import ListedTurn, disagreement_table
from qc.reports.study_tables import all_tables, note_tables
from schemas.errors import InputError

INDEX = "report-files.txt"
"""The name of the file that lists a report's files, so that the next report can remove them."""


@dataclass(frozen=True)
class Outputs:
    """Where a report is to write its page, its folder of tables and its CSV of disagreements."""

    html: Path | None
    tables: Path | None
    disagreements: Path | None

    def check(self) -> None:
        """Raise `InputError` if a user's file is in the way, before the report is computed."""
        if self.html:
            check_output(self.html)
        if self.disagreements:
            check_output(self.disagreements)
        if self.tables and self.tables.exists() and not self.tables.is_dir():
            raise InputError(f"{self.tables} is a file. Give --tables a folder.")
        if self.tables:
            # An unknown report there may name annotators, and must not stay beside a shared one.
            for name in (INDEX, "methods.txt", "simulated-methods.txt"):
                if (self.tables / name).exists() and not is_ours(self.tables / name):
                    raise InputError(
                        f"{self.tables} holds {name}, which was edited, or which this "
                        "installation of tomkit did not write. Move the old report away, or give "
                        "--tables a new folder."
                    )

    def page_files(
        self, report: Report, turns: Callable[[], list[ListedTurn]]
    ) -> dict[Path, bytes]:
        """Return, by path, the bytes of the HTML page and the disagreements CSV, where
        asked for.
        """
        contents = {}
        if self.html:
            from qc.reports.page import page_of

            contents[self.html] = page_of(report, turns()).encode(errors="replace")
        if self.disagreements:
            table = disagreement_table(turns(), quoting=report.private)
            contents[self.disagreements] = to_csv(table).encode("utf-8-sig")
        return contents

    def table_files(
        self, shared: Report, turns: Callable[[], list[ListedTurn]]
    ) -> dict[Path, bytes]:
        """Return, by path, the bytes of each file for the tables' folder, from an
        anonymous report.
        """
        if not self.tables:
            return {}
        files = _table_files(shared, turns())
        files[INDEX] = "".join(f"{name}\n" for name in files).encode()
        return {self.tables / name: content for name, content in files.items()}

    def write(self, report: Report, contents: dict[Path, bytes]) -> Report:
        """Write the files, remove an earlier report's leftovers, and return the report with the
        paths.

        Nothing is written if any file of the user's is in the way.
        """
        stale = _written_before(self.tables) if self.tables else []
        for path in contents:
            check_output(path)
        for path in stale:
            if path not in contents:
                path.unlink()
        for path, content in contents.items():
            private = report.private and path in (self.html, self.disagreements)
            with writing(path, private=private) as partial:
                partial.write_bytes(content)
        return replace(report, files=[str(path) for path in contents])


def _table_files(report: Report, turns: Sequence[ListedTurn]) -> dict[str, bytes]:
    """Return, by file name, each table as CSV, Markdown and LaTeX, the methods, and the
    PDF charts.
    """
    files = {
        "methods.txt": f"{visible(report.methods)}\n".encode(),
        "methods.tex": f"{{\\sloppy {latex_text(report.methods)}\\par}}\n".encode(),
    }
    for table in all_tables(report):
        title = ("Simulated. " if report.simulated else "") + table.title
        marked = replace(without_empty_columns(table), title=title)
        files[f"{table.key}.csv"] = to_csv(table).encode("utf-8-sig")
        files[f"{table.key}.md"] = to_markdown(marked).encode()
        files[f"{table.key}.tex"] = to_latex(marked).encode()
    for table in (disagreement_table(turns, quoting=False), *note_tables(turns)):
        files[f"{table.key}.csv"] = to_csv(table).encode("utf-8-sig")
    for name, scheme in report.schemes.items():
        if scheme.dataset and (figure := course_figure(scheme.dataset, "pdf", report.simulated)):
            files[f"{name}-course.pdf"] = figure
    for number, compared in enumerate(report.comparisons, 1):
        if figure := comparison_figure(compared, "pdf"):
            files[f"comparison-{number}-scenarios.pdf"] = figure
    return {
        ("simulated-" if report.simulated else "") + name: content
        for name, content in files.items()
    }


def _written_before(folder: Path) -> list[Path]:
    """Return the files that an earlier report wrote into a folder, and that nobody has edited
    since.
    """
    if not is_ours(folder / INDEX):
        return []
    names = (folder / INDEX).read_text(encoding="utf-8").splitlines()
    return [folder / name for name in names if is_ours(folder / name)]
