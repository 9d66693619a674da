"""Between an answer and the `result` list in which Label Studio holds it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from annotate.rounds.format_1_answers import conventions_of
from annotate.studio.screens.adjudication import VerdictForm, WholeVerdict
from annotate.studio.screens.comparison import Preference
from annotate.studio.screens.forms import Form, Labelling, Rating
from annotate.studio.screens.ledger import MORE, OPEN, SLOT_TURN, WholeDialogue
from annotate.studio.screens.markup import FLAGS, TARGET, State, UnfinishedError, take_flags
from annotate.workspace.answers import Answer
from annotate.workspace.questions import DialogueQuestion, Returned, TurnDispute, TurnQuestion
from annotate.workspace.rounds import Round
from annotate.workspace.tasks import Content, Task
from schemas.consensus.evidence import WHOLE

OPT_OUT = "opt_out"
_TYPES = {"choices": "choices", "text": "textarea"}


def form_for(round_: Round) -> Form[Any]:
    """Return the form that writes and reads the answers on a round's screens."""
    scheme, settings, conventions = round_.declared, round_.settings, conventions_of(round_)
    if round_.kind == "rating":
        return Rating(settings.criteria, conventions.rating_prefix)
    if round_.kind == "comparison":
        return Preference(settings.dimensions)
    judging = round_.kind == "adjudication"
    if conventions.ledger:
        return WholeVerdict(scheme) if judging else WholeDialogue(scheme)
    form = Labelling(
        scheme,
        exam=round_.kind == "exam",
        required=not judging,
        entry_for_each_line=conventions.entry_for_each_line,
    )
    return VerdictForm(form) if judging else form


def to_result(
    round_: Round,
    task: Content,
    value: Mapping[str, Any] | None,
    *,
    flags: Sequence[str] = (),
    comment: str = "",
    opt_out: bool = False,
) -> list[dict[str, Any]]:
    """Return the `result` list that Label Studio would hold if `value` were entered for
    the task.
    """
    state = form_for(round_).write(value, task.question, task.turn) if value else {}
    state["choices", "flags"] = list(flags)
    state["text", "comment"] = [comment] if comment else []
    state["choices", OPT_OUT] = [OPT_OUT] if opt_out else []
    return _result(round_, state)


def opening_result(round_: Round, task: Content) -> list[dict[str, Any]]:
    """Return the `result` list that a task's screen opens with: its draft, or a returned answer."""
    form, question = form_for(round_), task.question.public()
    if question.returned:
        state = {(kind, name): entries for kind, name, entries in question.returned.entries}
    elif isinstance(question, DialogueQuestion):
        state = form.write({"turns": question.track}, question, task.turn)
    elif isinstance(question, TurnDispute):
        state = form.write({"values": question.prefill}, question, task.turn)
    elif isinstance(question, TurnQuestion) and question.prefill:
        state = form.write(question.prefill, question, task.turn)
    else:
        state = {}
    if conventions_of(round_).opens_empty_boxes:
        # What is typed in a box that was not filled in is missing from Label Studio's drafts.
        for box in (*form.boxes(question, task.turn), "comment"):
            state["text", box] = state.get(("text", box)) or [""]
    return _result(round_, state)


def from_result(round_: Round, task: Task, result: object) -> Answer:
    """Read and check the `result` of an annotation, and return the answer that it gives.

    The answer is valid, invalid or an opt-out. Who gave it, and when, is for the caller to add.
    The server stores whatever it is sent, so nothing about the result's shape is assumed.
    """
    try:
        state = _state(result)
    except ValueError as error:
        return Answer(task.id, "invalid", reason=str(error))
    entries = [(kind, name, texts) for (kind, name), texts in state.items() if name != MORE]
    wants_slots = ("choices", MORE) in state
    comment = "\n".join(state.pop(("text", "comment"), [])).strip()
    opted_out = bool(state.pop(("choices", OPT_OUT), []))
    value, fault, returned = None, "", None
    flags: list[str] = []
    try:
        flags = take_flags(state, "flags") if task.turn != WHOLE else []
        value = _read_form(round_, task, state)
    except UnfinishedError as error:
        fault, returned = str(error), Returned(fault=str(error), entries=entries)
    except ValueError as error:
        fault = str(error)
    if value is not None and task.turn == WHOLE:
        flags = [f for f in FLAGS if any(f in given for given in value.get("flags", {}).values())]
    if opted_out:
        return Answer(task.id, "opted_out", fault, value, flags, comment)
    return Answer(
        task.id,
        "invalid" if value is None else "valid",
        reason=fault,
        value=value,
        flags=flags,
        comment=comment,
        returned=returned,
        wants_slots=wants_slots,
    )


def _read_form(round_: Round, task: Task, state: State) -> dict[str, Any]:
    """Return the value that the task's form reads from `state`, which must hold nothing else."""
    value = form_for(round_).read(state, task.question, task.turn)
    if unknown := [name for _, name in state]:
        raise ValueError(f"{unknown[0]!r:.80} was not on the screen")
    return value


def _result(round_: Round, state: State) -> list[dict[str, Any]]:
    """Turn what is ticked and typed into Label Studio's `result` list."""
    conventions, result = conventions_of(round_), []
    for (kind, name), entries in state.items():
        if not entries:
            continue
        item: dict[str, Any] = {"type": _TYPES[kind], "value": {kind: entries}}
        if conventions.ledger and conventions.typed_turns and SLOT_TURN.fullmatch(name):
            number = int(entries[0]) if re.fullmatch("[0-9]{1,9}", entries[0]) else 0
            item = {"type": "number", "value": {"number": number}}
        result.append({"from_name": name, "to_name": TARGET, **item})
    return result


def _state(result: object) -> State:
    """Turn Label Studio's `result` list into what is ticked and typed, or raise ValueError."""
    if not isinstance(result, list):
        raise ValueError("the result is not a list")
    state: State = {}
    for item in result:
        match item:
            case {"from_name": str(name), "value": {"choices": list(entries)}}:
                kind = "choices"
            case {"from_name": str(name), "value": {"text": list(entries)}}:
                kind = "text"
            case {"from_name": str(name), "value": {"number": int() | float() as number}}:
                kind, entries = "choices", [str(number).removesuffix(".0") if number else OPEN]
            case _:
                raise ValueError(f"{item!r:.80} is neither a choice nor a text")
        if not all(isinstance(entry, str) for entry in entries):
            raise ValueError(f"{name!r:.80} holds something other than text")
        # Half an emoji, which a browser can send, cannot be stored or printed.
        if texts := [e.encode(errors="replace").decode() for e in entries if e.strip()]:
            state.setdefault((kind, name), []).extend(texts)
    return state
