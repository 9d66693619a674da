"""Reading a workbook's cells as the sheet shows them, and not as it stores them."""

import re
import zipfile
from datetime import time
from typing import Any

from annotate.input.files import as_text

_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|[_*].')
_CURRENCY = re.compile(r"[$€£¥]")
_FORMULA = re.compile(rb"<(?:\w{1,9}:)?f[ >]")


def has_formulas(archive: zipfile.ZipFile) -> bool:
    """Tell whether any sheet of a workbook holds a formula."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as sheet:
                before = b""
                while block := sheet.read(2**20):
                    if _FORMULA.search(before + block):
                        return True
                    before = block[-16:]
    return False


def shown_text(cell: Any, typed: Any) -> str:
    """Return an openpyxl cell's text, with the sign that it shows for a percentage or a price.

    `typed` is what was typed into the cell. It is returned for a formula that has no result, since
    a spreadsheet takes any message that starts with "=" for a formula.
    """
    value = cell.value
    failed = cell.data_type == "e" or (value is None and cell.data_type == "n")
    if failed and isinstance(typed, str):
        return as_text(typed)
    if isinstance(value, time) and "s" not in cell.number_format and not value.second:
        hour = f"{value.hour:02}" if "hh" in cell.number_format else str(value.hour)
        if "AM/PM" in cell.number_format:
            return f"{value.hour % 12 or 12}:{value.minute:02} {'AM' if value.hour < 12 else 'PM'}"
        return f"{hour}:{value.minute:02}"
    if type(value) not in (int, float) or cell.number_format == "General":
        return as_text(value)
    pattern = cell.number_format.partition(";")[0]
    digits = _LITERAL.sub("", pattern)
    decimals = digits.partition(".")[2].count("0")
    if "%" in digits:
        return f"{value * 100:.{decimals}f}%"
    # In `[$€-407]`, the first sign only says that a currency follows.
    if sign := _CURRENCY.search(pattern.replace("[$", "[")):
        amount = f"{value:,.{decimals}f}" if "," in digits else f"{value:.{decimals}f}"
        comes_first = "0" not in pattern[: sign.start()]
        return f"{sign[0]}{amount}" if comes_first else f"{amount} {sign[0]}"
    return as_text(value)
