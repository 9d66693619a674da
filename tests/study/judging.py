"""Finding a person's answer on a judge's screen, which names nobody."""

import re
from html import unescape

from tests.study.screen import Concern

_ENTRY = re.compile(r"<p>(.*?)<br><small>.*? at turn (\d+), (?:still open|.*? at (\d+))</small>")


def place_of(screen, turns, shown):
    """The position of the answer that says what `shown` does, a result of `show_dialogue`.

    Of answers that read the same, it is the first.
    """
    if screen.is_ledger:
        tables = [_cells(row["html"]) for row in screen.data["turns"]]
    else:
        tables = [_cells(screen.data["candidates"])]
    own = {turn.turn: turn for turn in shown.turns}
    lengths = {}
    for place in range(len(screen.data["verdicts"]) - 2):
        if screen.is_ledger and _listed_concerns(screen, place) != _held_concerns(shown):
            continue
        cells = [
            (table[field][place], _phrases(value, own[turn]))
            for turn, table in zip(turns, tables, strict=True)
            for field, value in own[turn].values.items()
            if field in table
        ]
        if all(_says(cell, phrase) for cell, phrases in cells for phrase in phrases):
            lengths[place] = sum(len(cell) for cell, _ in cells)
    assert lengths, f"the answer of {shown.labels} is not on the screen"
    return min(lengths, key=lengths.get)  # A longer one says more than they did.


def _plain(html):
    return unescape(re.sub("<.*?>", "", html.replace("<br>", "\n")))


def _cells(html):
    """By field, each answer's text."""
    rows = re.findall(r'<tr class=".*?"><th>(.*?)</th>(.*?)</tr>', html, re.DOTALL)
    return {
        title.lower().replace(" ", "_"): [
            _plain(cell) for cell in re.findall("<td>(.*?)</td>", cells, re.DOTALL)
        ]
        for title, cells in rows
    }


def _phrases(value, turn):
    """What a cell that shows the value must contain."""
    if value is None:
        return ["(missing)"]
    if isinstance(value, list):
        return value or ["none"]
    if not isinstance(value, dict):
        return [str(value)]
    if all(isinstance(score, int) for score in value.values()):
        return [f"{item} {score}" for item, score in value.items() if score]
    return [belief.text for belief in turn.beliefs]


def _says(cell, phrase):
    return re.search(rf"(?<![\w-]){re.escape(phrase)}(?!\w)", cell)


def _listed_concerns(screen, place):
    entries = _ENTRY.findall(screen.data["ledgers"].split("<h6>")[place + 1])
    return {
        Concern(_plain(text), int(raised), int(resolved) if resolved else None)
        for text, raised, resolved in entries
    }


def _held_concerns(shown):
    still_open = [belief for belief in shown.turns[-1].beliefs if belief.polarity == "negative"]
    return {Concern(belief.text, belief.since_turn) for belief in still_open} | {
        Concern(belief.text, belief.since_turn, turn.turn)
        for turn in shown.turns
        for belief in turn.resolved
    }
