"""Between an answer and the `result` list in which Label Studio holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annotate.studio.screens.controls import State
from annotate.studio.screens.forms import form_for
from annotate.studio.screens.markup import TARGET
from annotate.workspace.rounds import Round
from annotate.workspace.tasks import Task
from schemas.registry import get_scheme

FLAGS = ("ambiguous", "inconsistent")
OPT_OUT = "opt_out"
_TYPES = {"choices": "choices", "text": "textarea"}


@dataclass(frozen=True)
class Reading:
    """What a result says. Without a value, `fault` says why."""

    value: dict[str, Any] | None
    fault: str
    flags: list[str]
    comment: str
    opted_out: bool


def to_result(
    round_: Round,
    task: Task,
    value: Mapping[str, Any] | None,
    *,
    flags: Sequence[str] = (),
    comment: str = "",
    opt_out: bool = False,
) -> list[dict[str, Any]]:
    """The result that the task's screen gives for `value`, which has the form of `answers.value`.

    Where `task.shown` asks for a snapshot, give the beliefs as one.
    """
    form = form_for(round_.kind, get_scheme(round_.scheme), round_.settings)
    state = form.write(value, task.shown) if value else {}
    state["choices", "flags"] = list(flags)
    state["text", "comment"] = [comment] if comment else []
    state["choices", OPT_OUT] = [OPT_OUT] if opt_out else []
    return [
        {"from_name": name, "to_name": TARGET, "type": _TYPES[kind], "value": {kind: entries}}
        for (kind, name), entries in state.items()
        if entries
    ]


def from_result(round_: Round, task: Task, result: object) -> Reading:
    """Read and check a result. The server stores whatever it is sent, so nothing is assumed."""
    try:
        state = _state(result)
    except ValueError as error:
        return Reading(None, str(error), [], "", opted_out=False)
    ticked = state.pop(("choices", "flags"), [])
    flags = [flag for flag in FLAGS if flag in ticked]
    comment = "\n".join(state.pop(("text", "comment"), []))
    opted_out = bool(state.pop(("choices", OPT_OUT), []))
    form = form_for(round_.kind, get_scheme(round_.scheme), round_.settings)
    try:
        value = form.read(state, task.shown, task.turn)
        if unknown := [name for _, name in state] + [f for f in ticked if f not in FLAGS]:
            raise ValueError(f"{unknown[0]!r:.80} was not on the screen")
    except ValueError as error:
        return Reading(None, str(error), flags, comment, opted_out)
    return Reading(value, "", flags, comment, opted_out)


def _state(result: object) -> State:
    if not isinstance(result, list):
        raise ValueError("the result is not a list")
    state: State = {}
    for item in result:
        match item:
            case {"from_name": str(name), "value": {"choices": list(entries)}}:
                kind = "choices"
            case {"from_name": str(name), "value": {"text": list(entries)}}:
                kind = "text"
            case _:
                raise ValueError(f"{item!r:.80} is neither a choice nor a text")
        if not all(isinstance(entry, str) for entry in entries):
            raise ValueError(f"{name!r:.80} holds something other than text")
        # Half an emoji, which a browser can send, cannot be stored or printed.
        if texts := [e.encode(errors="replace").decode() for e in entries if e.strip()]:
            state.setdefault((kind, name), []).extend(texts)
    return state
