"""Tables and text as LaTeX that compiles with any engine, needs only booktabs, and fits a page."""

import math
import unicodedata
from collections.abc import Iterator, Sequence

from annotate.output.tables import Table, numeric_columns, text_of, visible_line

_GREEK = "alpha beta gamma delta epsilon theta kappa mu pi rho sigma tau phi chi omega"
_MATH = {
    **{"≥": "geq", "≤": "leq", "≠": "neq", "≈": "approx", "±": "pm", "×": "times", "÷": "div"},
    **{"→": "rightarrow", "←": "leftarrow", "↑": "uparrow", "↓": "downarrow", "∞": "infty"},
    **{"·": "cdot", "•": "bullet", "†": "dagger", "‡": "ddagger", "λ": "lambda", "Δ": "Delta"},
    **{unicodedata.lookup(f"greek small letter {name}"): name for name in _GREEK.split()},
}
_SPELLED = {
    **{char: f"\\{char}" for char in "&%#_{}"},
    **{char: f"$\\{name}$" for char, name in _MATH.items()},
    **{char: f"{{{char}}}" for char in "[]*"},
    **{char: f"${char}$" for char in "<>|"},
    **{"$": r"\$", "\\": r"$\backslash$", "~": r"\~{}", "^": r"\^{}", "`": r"\`{}", '"': "''"},
    **{"–": "--", "—": "---", "−": "$-$", "“": "``", "”": "''", "‘": "`", "’": "'", "°": "$^o$"},
    **{char: char for char in "ßæÆœŒøØłŁı¡¿§£€"},
    "\ufffd": "?",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_LINE = 345.0
"""The width of the text in the article class, in points. Other classes have more."""
_SIZES = {"small": 9.5, "footnotesize": 8.7, "scriptsize": 8.1}
"""The width of an em in each, in points."""
_GAP = 6.0
_LINES_ON_A_PAGE = 36
_FLOATS_HELD = 10
_LONG_WORD = 9.0
_SHORT_NOTES = 600


def latex_text(text: str, unbroken: float = _LONG_WORD) -> str:
    """Characters that pdfLaTeX lacks, such as Chinese, show there as their Unicode numbers.

    A word that is wider than `unbroken` ems, such as an address, may break anywhere.
    """
    return " ".join(_word(word, unbroken) for word in visible_line(text).split())


def to_latex(table: Table) -> str:
    """Wide columns wrap, and a long table goes on in further ones."""
    head = [visible_line(title) for title in table.columns]
    rows = [[visible_line(text_of(cell)) for cell in row] for row in table.rows]
    right = numeric_columns(table)
    natural = [max(map(_ems, cells)) for cells in zip(head, *rows, strict=True)]
    room = _LINE - _GAP * (len(head) - 1)
    size = next((name for name, em in _SIZES.items() if sum(natural) * em <= room), "scriptsize")
    widths = _shared(natural, room / _SIZES[size])

    def line(cells: Sequence[str]) -> str:
        parts = []
        for text, width, flush in zip(cells, widths, right, strict=True):
            side, share = "left" if flush else "right", width * _SIZES[size] / _LINE
            box = rf"\parbox[t]{{{share - 0.001:.3f}\linewidth}}"
            wrapped = rf"{box}{{\ragged{side} {latex_text(text, width)}\strut}}"
            parts.append(wrapped if _ems(text) > width else latex_text(text, math.inf))
        return " & ".join(parts) + r" \\"

    notes = latex_text(" ".join(table.notes))
    short = len(notes) <= _SHORT_NOTES
    pages, lines = list(_pages(rows, widths)), ["% Needs \\usepackage{booktabs}."]
    for number, page in enumerate(pages, 1):
        title = latex_text(table.title) + (f" ({number} of {len(pages)})" * (len(pages) > 1))
        lines += [
            r"\begin{table*}",
            rf"\centering{{\{size}\setlength{{\tabcolsep}}{{{_GAP / 2:g}pt}}",
            rf"\begin{{tabular}}{{@{{}}{''.join('r' if r else 'l' for r in right)}@{{}}}}",
            *(r"\toprule", line(head), r"\midrule", *map(line, page), r"\bottomrule"),
            r"\end{tabular}\par}",
            rf"\caption{{\sloppy {title}.{f' {notes}' * (short and number == 1)}}}",
            *[rf"\label{{tab:{table.key}}}"] * (number == 1),
            r"\end{table*}",
            *[r"\clearpage"] * (number % _FLOATS_HELD == 0),
        ]
    return "\n".join(lines + ([] if short else [rf"{{\small\sloppy {notes}\par}}"])) + "\n"


def _word(word: str, unbroken: float) -> str:
    letters = [_character(char) for char in unicodedata.normalize("NFC", word)]
    return (r"\penalty9000{}" * (_ems(word) > unbroken)).join(letters)


def _character(char: str) -> str:
    if char in _SPELLED or char.isascii():
        return _SPELLED.get(char, char)
    parts = unicodedata.normalize("NFKD", char)
    base, mark = parts[0], parts[1:]
    if base.isascii() and base.isalpha() and mark in _ACCENTS:
        return f"\\{_ACCENTS[mark]}{{{base}}}"
    if parts.isascii():
        return "".join(map(_character, parts))
    return rf"\ifdefined\Umathcode {char}\else U+\penalty9000{{}}{ord(char):04X}\fi{{}}"


def _ems(text: str) -> float:
    """A little more than the text's width in Computer Modern."""

    def width(char: str) -> float:
        if char in " .,:;!'()[]|ijlft-":
            return 0.39
        if char.isascii():
            return 0.56 if char.isdigit() or (char.islower() and char not in "mw") else 1.05
        return 4.8 if "Umathcode" in _character(char) else 1.0

    return sum(map(width, text))


def _shared(natural: Sequence[float], room: float) -> list[float]:
    """Narrow columns keep their width, and the wide ones share what is left."""
    most = math.inf
    for taken, width in enumerate(sorted(natural)):
        if width > (share := room / (len(natural) - taken)):
            most = share
            break
        room -= width
    return [min(width, most) for width in natural]


def _pages(rows: Sequence[Sequence[str]], widths: Sequence[float]) -> Iterator[list[Sequence[str]]]:
    page: list[Sequence[str]] = []
    height = 0
    for row in rows:
        lines = max(
            math.ceil(1.2 * _ems(text) / width) if _ems(text) > width else 1
            for text, width in zip(row, widths, strict=True)
        )
        if page and height + lines > _LINES_ON_A_PAGE:
            yield page
            page, height = [], 0
        page.append(row)
        height += lines
    yield page
