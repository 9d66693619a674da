"""The published reasoner models COMET, DIALeCT and DOCTOR: their prompts and output formats.

COMET's checkpoint is a third party's copy of COMET-ATOMIC 2020. Its input and DOCTOR's follow other
researchers' code that runs them, though AI2's example for its "aaai" checkpoint has no `[GEN]`.
DIALeCT's follows CICERO's data preparation. Only tiny random stand-ins have been run.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from infer.support.cases import Context
from infer.support.sentences import as_sentences


@dataclass(frozen=True)
class PublishedReasoner:
    """How to prompt and decode a published commonsense model, and turn its output into
    sentences.
    """

    title: str
    checkpoint: str
    """The id of the model's weights on the Hugging Face Hub."""
    prompts: Callable[[Context], list[str]]
    sentences: Callable[[Sequence[Sequence[str]]], list[str]]
    """The function that makes knowledge sentences from each prompt's outputs, given best first."""
    beams: int
    new_tokens: int
    most_tokens: int
    """The most tokens that a prompt for this model may have."""


_RELATIONS = {
    "xIntent": "The seeker intends {}.",
    "xNeed": "The seeker needs {}.",
    "xWant": "The seeker wants {}.",
    "xReact": "The seeker may feel {}.",
}
# The checkpoint knows CICERO's five questions only in these words.
_QUESTIONS = {
    "cause": "What is or could be the cause of target?",
    "subsequent_event": "What subsequent event happens or could happen following the target?",
    "prerequisite": "What is or could be the prerequisite of target?",
    "motivation": "What is or could be the motivation of target?",
    "listener_reaction": "What is the possible emotional reaction of the listener in response to "
    "target?",
}
_HOPS = 3
"""How many of DOCTOR's pairs of question and answer are kept."""


def _comet_prompts(context: Context) -> list[str]:
    return [f"{_line(context.said[-1].text)} {relation} [GEN]" for relation in _RELATIONS]


def _comet_sentences(outputs: Sequence[Sequence[str]]) -> list[str]:
    """Turn COMET's outputs into a sentence about the seeker for each relation.

    COMET says "none" where a relation does not apply, and then its next best output is taken.
    """
    sentences = []
    for frame, beams in zip(_RELATIONS.values(), outputs, strict=True):
        tails = (_line(beam).strip(" .") for beam in beams)
        if tail := next((t for t in tails if t.casefold() not in ("", "none")), None):
            tail = re.sub(r"(?i)\bperson ?x\b", "the seeker", tail)
            sentences.append(frame.format(re.sub(r"(?i)\bperson ?y\b", "someone else", tail)))
    return sentences


def _dialect_prompts(context: Context) -> list[str]:
    """Return DIALeCT's five prompts about the seeker's last message.

    Their separator is a backslash and an n, not a line break.
    """
    dialogue = " <utt> ".join(_lettered(context, seeker="A", supporter="B"))
    about = f"target: {_line(context.said[-1].text)} \\n context: {dialogue}"
    return [f"{question} \\n {about}" for question in _QUESTIONS.values()]


def _dialect_sentences(outputs: Sequence[Sequence[str]]) -> list[str]:
    answers = zip(_QUESTIONS, (_line(beams[0]) for beams in outputs), strict=True)
    return as_sentences({kind: answer for kind, answer in answers if answer})


def _doctor_prompts(context: Context) -> list[str]:
    return ["\n".join(_lettered(context, seeker="B", supporter="A"))]


def _doctor_sentences(outputs: Sequence[Sequence[str]]) -> list[str]:
    """Return DOCTOR's first three questions and answers as sentences about seeker and supporter.

    Any dialogue that it writes before them is dropped.
    """
    parts = re.split(r"Sub(?:question|answer) ?\d+ ?:", outputs[0][0])[1 : 2 * _HOPS + 1]
    roles = {"A": "the supporter", "B": "the seeker"}
    named = (re.sub(r"\b[Pp]erson ([AB])\b", lambda m: roles[m[1]], _line(p)) for p in parts)
    return [text[0].upper() + text[1:] for text in named if text]


def _lettered(context: Context, **letters: str) -> list[str]:
    return [f"{letters[u.speaker]}: {_line(u.text)}" for u in context.said]


def _line(text: str) -> str:
    return " ".join(text.split())


PUBLISHED = {
    "comet": PublishedReasoner(
        "COMET", "mismayil/comet-bart-ai2", _comet_prompts, _comet_sentences, 5, 24, 512
    ),
    "dialect": PublishedReasoner(
        "DIALeCT", "declare-lab/dialect", _dialect_prompts, _dialect_sentences, 5, 100, 768
    ),
    "doctor": PublishedReasoner(
        "DOCTOR", "DLI-Lab/DOCTOR", _doctor_prompts, _doctor_sentences, 1, 300, 1024
    ),
}
