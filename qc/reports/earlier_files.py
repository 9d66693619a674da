"""What the first release's report wrote. It kept no record, so files are known by content."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from annotate.output.files import unrecorded_in
from schemas.errors import Notice

_PAGE_START = re.compile(
    rb"<!doctype html>.{,400}default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\s*"
    rb"<title>(Simulated: )?Quality report for ",
    re.DOTALL,
)
_BESIDE_TABLES = re.compile(
    r"(simulated-)?(methods\.txt|(persuasion|support)-course\.pdf|comparison-\d+-scenarios\.pdf)"
)


def is_earlier_page(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_PAGE_START.search(file.read(1_000)))


def earlier_tables(folder: Path) -> list[Path]:
    """The files that `--tables` wrote, known by the LaTeX tables among them."""
    unrecorded = unrecorded_in(folder)
    tables = {path.stem for path in unrecorded if _is_earlier_latex(path)}
    return [
        path
        for path in unrecorded
        if (path.stem in tables and path.suffix in (".csv", ".md", ".tex"))
        or (tables and _BESIDE_TABLES.fullmatch(path.name))
    ]


def set_aside(files: Sequence[Path]) -> Notice:
    """Move one folder's files to a new folder beside it.

    They name annotators, so cannot stay in a folder that may be shared, and they may have been
    edited, so cannot be deleted.
    """
    folder = files[0].parent.resolve()
    aside = Path(tempfile.mkdtemp(prefix=f"{folder.name}-earlier-", dir=folder.parent))
    # The LaTeX goes last, so that what an interruption leaves is still recognised.
    for path in sorted(files, key=lambda path: path.suffix == ".tex"):
        shutil.move(path, aside)
    return Notice(
        str(files[0].parent),
        f"an earlier release's report was moved to {aside.name}, beside this folder, in case "
        "you edited it. Its files may name annotators",
    )


def _is_earlier_latex(path: Path) -> bool:
    text = path.read_bytes() if path.suffix == ".tex" else b""
    label = f"\\label{{tab:{path.stem.removeprefix('simulated-')}}}"
    return text.startswith(b"\\begin{table}\n\\centering\\small\n") and label.encode() in text
