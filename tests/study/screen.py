"""A task's screen, filled in from what the server holds, as a person would fill it in."""

import re
from html import unescape
from typing import NamedTuple
from xml.etree import ElementTree

NONE_OF_THESE = "∅"
_TYPES = {"text": "textarea", "choices": "choices", "number": "number"}
_MESSAGE = re.compile(r'<p class="tk-(?:opening|reply)"><b>.*?:</b> (.*?)</p>', re.DOTALL)


class Concern(NamedTuple):
    """A slot of the ledger."""

    text: str
    raised: int
    resolved: int | None = None


class Screen:
    """The controls of one task. They open with its answer, or else with its prediction."""

    def __init__(self, config, task):
        self.data = task["data"]
        self.is_ledger = "turns" in self.data
        boxes = ElementTree.fromstring(config).iter("TextArea")
        self._boxes = {box.get("name").split("_{{")[0] for box in boxes}
        opened = task["annotations"] or task.get("predictions") or [{"result": []}]
        self._entries = {item["from_name"]: item["value"] for item in opened[0]["result"]}
        self._types_turns = "<Number " in config

    def result(self):
        """What Submit sends."""
        return [
            {
                "from_name": name,
                "to_name": "exchange",
                "type": _TYPES[next(iter(value))],
                "value": value,
            }
            for name, value in self._entries.items()
            if value.get("text") or value.get("choices") or "number" in value
        ]

    def messages(self):
        """The texts of the dialogue, as far as it is shown."""
        if self.is_ledger:
            page = "".join(row["html"] for row in self.data["turns"])
        else:
            page = self.data.get("history", "") + self.data["exchange"]
        return [unescape(text) for text in _MESSAGE.findall(page)]

    def ledger_turns(self):
        """The numbers of the turns that have controls, in a whole dialogue's screen."""
        return [int(re.search(r">Turn (\d+)</h6>", row["html"])[1]) for row in self.data["turns"]]

    def tick(self, name, *options):
        """Leave just these options of a control ticked."""
        self._entries[name] = {"choices": [str(option) for option in options]}

    def write(self, name, text):
        self._entries[name] = {"text": [text]}

    def fill(self, values, turn=None):
        """Enter values by field. Those that the screen does not ask for at that turn are skipped.

        A list is several choices or lines, and a dict is some items of a scale.
        """
        asked, suffix = self.data.get("ask", {}), ""
        if self.is_ledger:
            place = self.ledger_turns().index(turn)
            asked, suffix = self.data["turns"][place]["ask"], f"_{place}"
        for field, value in values.items():
            name = field + suffix
            if asked.get(field) == []:
                continue
            if field in self._boxes:
                self.write(name, value if isinstance(value, str) else "\n".join(value))
            elif field == "flags":
                self.tick(name, *value)
            elif isinstance(value, dict):
                for item, score in value.items():
                    self.tick(f"{name}_{item}", score)
            elif isinstance(value, list):
                self.tick(name, *(value or [NONE_OF_THESE]))
            else:
                self.tick(name, value)

    def concerns(self):
        """The ledger by slot, up to the last that is ticked. An unticked slot is None."""
        slots = [self._slot(at) for at in range(len(self.data["slots"]))]
        while slots and slots[-1] is None:
            slots.pop()
        return slots

    def set_concerns(self, concerns):
        """Fill the slots in that order, and untick the rest."""
        assert len(concerns) <= len(self.data["slots"]), "the ledger has too few slots"
        for at in range(len(self.data["slots"])):
            self.tick(f"on_{at}")
        for at, concern in enumerate(concerns):
            if concern is not None:
                text, raised, resolved = Concern(*concern)
                self.tick(f"on_{at}", "on")
                self.write(f"concern_{at}", text)
                self._set_turn(f"raised_{at}", raised)
                self._set_turn(f"resolved_{at}", resolved)

    def _set_turn(self, name, turn):
        """Rounds from format 2 have lists of turns, and later ones have numbers."""
        if self._types_turns:
            self._entries[name] = {"number": turn or 0}
        else:
            self.tick(name, turn or "open")

    def _turn(self, name):
        value = self._entries[name]
        turn = value["number"] if "number" in value else value["choices"][0]
        return None if turn in (0, "open") else int(turn)

    def _slot(self, at):
        if not self._entries.get(f"on_{at}", {}).get("choices"):
            return None
        (text,) = self._entries[f"concern_{at}"]["text"]
        return Concern(text, self._turn(f"raised_{at}"), self._turn(f"resolved_{at}"))
