"""Between an answer and the `result` list in which Label Studio holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from annotate.studio.screens.adjudication import Verdict, WholeVerdict
from annotate.studio.screens.comparison import Preference
from annotate.studio.screens.forms import Form, Labelling, Rating
from annotate.studio.screens.ledger import MORE, WholeDialogue
from annotate.studio.screens.markup import FLAGS, TARGET, State, UnfinishedError, take_flags
from annotate.workspace.questions import DialogueQuestion, Returned, TurnDispute, TurnQuestion
from annotate.workspace.rounds import Round
from annotate.workspace.tasks import Content
from schemas.consensus.evidence import WHOLE

OPT_OUT = "opt_out"
_TYPES = {"choices": "choices", "text": "textarea"}


@dataclass(frozen=True)
class ReadResult:
    """What a result says. Without a value, `fault` says why."""

    value: dict[str, Any] | None
    fault: str = ""
    flags: list[str] = field(default_factory=list)
    comment: str = ""
    opted_out: bool = False
    returned: Returned | None = None
    """Set if its author can mend the fault."""
    wants_slots: bool = False


def form_for(round_: Round) -> Form[Any]:
    scheme, settings, format_1 = round_.declared, round_.settings, round_.settings.format == 1
    if round_.kind == "rating":
        return Rating(settings.criteria, format_1=format_1)
    if round_.kind == "comparison":
        return Preference(settings.dimensions)
    judging = round_.kind == "adjudication"
    if round_.by_dialogue:
        return WholeVerdict(scheme) if judging else WholeDialogue(scheme)
    form = Labelling(scheme, exam=round_.kind == "exam", required=not judging, format_1=format_1)
    return Verdict(form) if judging else form


def to_result(
    round_: Round,
    task: Content,
    value: Mapping[str, Any] | None,
    *,
    flags: Sequence[str] = (),
    comment: str = "",
    opt_out: bool = False,
) -> list[dict[str, Any]]:
    """The result that the task's screen gives for `value`, which has the form of an answer's."""
    state = form_for(round_).write(value, task.question, task.turn) if value else {}
    state["choices", "flags"] = list(flags)
    state["text", "comment"] = [comment] if comment else []
    state["choices", OPT_OUT] = [OPT_OUT] if opt_out else []
    return _result(state)


def opening_result(round_: Round, task: Content) -> list[dict[str, Any]]:
    """What the screen holds when it opens: the draft, or the answer that went back."""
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
    if round_.settings.format > 1:
        # What is typed in a box that was not filled in is missing from Label Studio's drafts.
        for box in (*form.boxes(question, task.turn), "comment"):
            state["text", box] = state.get(("text", box)) or [""]
    return _result(state)


def from_result(round_: Round, task: Content, result: object) -> ReadResult:
    """Read and check a result. The server stores whatever it is sent, so nothing is assumed."""
    try:
        state = _state(result)
    except ValueError as error:
        return ReadResult(None, str(error))
    entries = [(kind, name, texts) for (kind, name), texts in state.items() if name != MORE]
    wants_slots, flags = ("choices", MORE) in state, []
    comment = "\n".join(state.pop(("text", "comment"), [])).strip()
    opted_out = bool(state.pop(("choices", OPT_OUT), []))
    try:
        flags = take_flags(state, "flags") if task.turn != WHOLE else []
        value = form_for(round_).read(state, task.question, task.turn)
        if unknown := [name for _, name in state]:
            raise ValueError(f"{unknown[0]!r:.80} was not on the screen")
    except UnfinishedError as error:
        returned = Returned(fault=str(error), entries=entries)
        return ReadResult(None, str(error), flags, comment, opted_out, returned, wants_slots)
    except ValueError as error:
        return ReadResult(None, str(error), flags, comment, opted_out)
    if task.turn == WHOLE:
        flags = [f for f in FLAGS if any(f in given for given in value.get("flags", {}).values())]
    return ReadResult(value, "", flags, comment, opted_out)


def _result(state: State) -> list[dict[str, Any]]:
    return [
        {"from_name": name, "to_name": TARGET, "type": _TYPES[kind], "value": {kind: entries}}
        for (kind, name), entries in state.items()
        if entries
    ]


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
