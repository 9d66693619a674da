"""Tables and text as LaTeX that fits a page. It needs the packages booktabs and graphicx."""

import unicodedata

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
"""The LaTeX for each character that must be escaped, or that has a command of its own."""
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
"""The LaTeX accent command for each Unicode combining mark."""
_CELL_WIDTH = 30
"""The most characters that a cell shows on one line. Longer text wraps in a box 16 ems wide."""
_LINES_ON_A_PAGE = 36
_FLOATS_HELD = 10
"""How many parts of a long table come before a page break, since LaTeX holds back few floats."""
_LONG_WORD = 15
"""The most characters in a word that is never broken across lines."""
_SHORT_NOTES = 600
"""The most characters of notes that go into a caption. Longer notes follow the table."""


def latex_text(text: str) -> str:
    """Escape text for LaTeX, and let a very long word, such as an address, break anywhere.

    Characters that pdfLaTeX lacks, such as Chinese, show there as their Unicode numbers.
    """
    words = []
    for word in unicodedata.normalize("NFC", visible_line(text)).split():
        joint = r"\penalty9000{}" if len(word) > _LONG_WORD else ""
        words.append(joint.join(map(_character, word)))
    return " ".join(words)


def to_latex(table: Table) -> str:
    """Return a table as LaTeX floats, one for each page that its rows fill.

    Long cells wrap, and a table that is still wider than the page is scaled down.
    """
    import pandas as pd

    rows = [[text_of(cell) for cell in row] for row in table.rows]
    frame = pd.DataFrame(
        [[_cell(text) for text in row] for row in rows],
        columns=[_cell(title) for title in table.columns],
    )
    alignment = "".join("r" if numeric else "l" for numeric in numeric_columns(table))
    longest = max((len(text) for row in rows for text in row), default=0)
    page_rows = max(_LINES_ON_A_PAGE // (longest // _CELL_WIDTH + 1), 1)
    starts = range(0, max(len(rows), 1), page_rows)
    notes = latex_text(" ".join(table.notes))
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for number, start in enumerate(starts, 1):
        page = frame.iloc[start : start + page_rows]
        caption = latex_text(table.title)
        caption += f" ({number} of {len(starts)})." if len(starts) > 1 else "."
        if number == 1 and len(notes) <= _SHORT_NOTES:
            caption += f" {notes}"
        lines += [
            r"\begin{table*}",
            r"\centering{\small\setlength{\tabcolsep}{3pt}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            page.to_latex(index=False, column_format=f"@{{}}{alignment}@{{}}").strip() + r"}\par}",
            rf"\caption{{\sloppy {caption}}}",
        ]
        if number == 1:
            lines.append(rf"\label{{tab:{table.key}}}")
        lines.append(r"\end{table*}")
        if number % _FLOATS_HELD == 0:
            lines.append(r"\clearpage")
    if len(notes) > _SHORT_NOTES:
        lines.append(rf"{{\small\sloppy {notes}\par}}")
    return "\n".join(lines) + "\n"


def _cell(text: str) -> str:
    """Return a cell's text as LaTeX, in a box that wraps it if it is long."""
    if len(text) <= _CELL_WIDTH:
        return latex_text(text)
    return rf"\parbox[t]{{16em}}{{\raggedright {latex_text(text)}\strut}}"


def _character(char: str) -> str:
    """Return the LaTeX for one character, or its Unicode number under an engine that lacks it."""
    if char in _SPELLED or char.isascii():
        return _SPELLED.get(char, char)
    parts = unicodedata.normalize("NFKD", char)
    base, mark = parts[0], parts[1:]
    if base.isascii() and base.isalpha() and mark in _ACCENTS:
        return f"\\{_ACCENTS[mark]}{{{base}}}"
    if parts.isascii():
        return "".join(map(_character, parts))
    return rf"\ifdefined\Umathcode {char}\else U+\penalty9000{{}}{ord(char):04X}\fi{{}}"
