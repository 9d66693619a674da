"""The formatting of a score and its 95% interval as the text of a table cell."""

from typing import Any

from schemas.estimates import Estimate


def cell(estimate: Estimate | None, digits: int = 2, difference: bool = False) -> str:
    """Format an estimate as a table cell, with its 95% interval on a second line.

    A `difference` gets a sign, and a star if its interval leaves out zero.
    """
    if estimate is None or estimate.value is None:
        return "-"
    value = f"{estimate.value:{'+' if difference else ''}z.{digits}f}"
    if not estimate.ci95:
        return value
    sure = difference and (estimate.surely_above(0) or estimate.surely_below(0))
    low, high = (f"{end:z.{digits}f}" for end in estimate.ci95)
    return f"{value}{'*' if sure else ''}\n[{low}, {high}]"


def narrow_cell(
    value: float | None, ci95: Any = None, sd: float | None = None, sign: str = ""
) -> str:
    """Format a score, its standard deviation and its interval as a compact table cell.

    Five such cells fit in 80 columns.
    """
    if value is None:
        return "n/a"
    spread = "" if sd is None else f" ±{sd:.3f}"
    ends = [f"{end:{sign}.3f}".replace("0.", ".") for end in ci95 or ()]
    interval = f"\n[{','.join(ends)}]" if ends else ""
    return f"{value:{sign}.3f}{spread}{interval}"
