"""Reading ToMBench's files, and choosing the questions to ask."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annotate.input.files import as_text, decode, json_records, read_bytes
from infer.sources import first
from schemas.errors import InputError, Notice
from schemas.hashing import digest, draw, normalise

LETTERS = "ABCD"
STATES = ("belief", "emotion", "intention", "desire", "knowledge", "non-literal communication")
PAPERS_STATES = STATES[:3]
_KEYS = {
    "en": ("STORY", "QUESTION", "OPTION-"),
    "zh": ("故事", "问题", "选项"),
}
_FETCH = "Get ToMBench with `annotate fetch tombench`, and name the folder that it is saved in."


@dataclass(frozen=True)
class StoryQuestion:
    """One multiple-choice question of ToMBench, with its story, options and right answer."""

    name: str
    """The question's identifier, made of its file's name and its number in that file."""
    state: str
    story_id: str
    """A hash that identifies the question's story.

    It is of the Chinese original, since one story may have been translated in several ways.
    """
    story: str
    text: str
    options: tuple[str, ...]
    answer: int


def read_questions(source: Path, language: str) -> tuple[list[StoryQuestion], list[Notice]]:
    """Read ToMBench's questions from a file, a folder or a clone of its repository.

    It also returns the records that were skipped.
    """
    if language not in _KEYS:
        raise InputError(f"--language takes {' or '.join(_KEYS)}, not {language!r}.")
    files = [source] if source.is_file() else [*source.glob("*.jsonl"), *source.glob("*/*.jsonl")]
    questions, skipped = [], []
    for path in sorted(files):
        records = json_records(decode(read_bytes(path), str(path)), str(path))
        rows = [(place, _record_texts(value)) for place, value in records]
        if not any("ABILITY" in row for _, row in rows):
            skipped.append(Notice(str(path), "it is no file of ToMBench"))
            continue
        for number, (place, row) in enumerate(rows, 1):
            try:
                questions.append(_question(f"{path.stem}/{number}", row, language))
            except ValueError as error:
                skipped.append(Notice(place, str(error)))
    if not questions:
        cause = f" ({skipped[0].record}: {skipped[0].reason})" if skipped else ""
        raise InputError(f"{source} holds no question of ToMBench{cause}. {_FETCH}")
    if len({question.name for question in questions}) < len(questions):
        raise InputError(f"{source} holds ToMBench's files twice. Name the folder of one copy.")
    return questions, skipped


def choose_questions(
    questions: Sequence[StoryQuestion], states: Sequence[str], limit: int | None, seed: int
) -> dict[str, list[StoryQuestion]]:
    """Return, for each mental state, all its questions on a seeded sample of `limit` stories.

    A smaller sample is always part of a larger one.
    """
    chosen = {}
    for state in _parse_state_names(states):
        own = [question for question in questions if question.state == state]
        stories = sorted({q.story_id for q in own}, key=lambda one: draw("story", seed, one))
        drawn = set(first(stories, limit))
        chosen[state] = [question for question in own if question.story_id in drawn]
    if not any(chosen.values()):
        raise InputError(f"No question is on {' or '.join(chosen)}. Name other --states.")
    return {state: own for state, own in chosen.items() if own}


def _parse_state_names(typed: Sequence[str]) -> list[str]:
    """Return the standard names of the mental states that the user typed, or the paper's three."""
    known = {state: [state] for state in STATES}
    known |= {"intent": ["intention"], "non-literal": [STATES[-1]], "all": list(STATES)}
    names = [normalise(name) for text in typed for name in text.split(",") if name.strip()]
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"There is no state {unknown[0]!r}. Choose {', '.join(STATES)} or all.")
    return list(dict.fromkeys(state for name in names or PAPERS_STATES for state in known[name]))


def _record_texts(record: Any) -> dict[str, str]:
    """Return a ToMBench record as texts, with two-line keys reduced to their last line.

    Such keys are in Chinese and then in English. NaN, which marks an option that is not offered, is
    dropped.
    """
    given = record.items() if isinstance(record, dict) else ()
    return {key.split("\n")[-1]: as_text(value) for key, value in given if value == value}


def _question(name: str, row: dict[str, str], language: str) -> StoryQuestion:
    story, text, option = _KEYS[language]
    if missing := [key for key in ("ABILITY", story, text, "ANSWER") if not row.get(key)]:
        raise ValueError(f"it has no {missing[0]}")
    if (state := normalise(row["ABILITY"].partition(":")[0])) not in STATES:
        raise ValueError(f"its ability, {row['ABILITY']!r:.60}, names no mental state")
    # Some options carry their letter, which would be wrong in another order.
    options = {
        letter: re.sub(rf"^{letter}\s*[.．:：、]\s*(?=\S)", "", row[option + letter])  # noqa: RUF001
        for letter in LETTERS
        if row.get(option + letter)
    }
    answer = row["ANSWER"].strip(". ").upper()
    if answer not in options or len(options) < 2:
        raise ValueError(f"its answer, {answer!r:.20}, is not one of two or more options")
    story_id = digest(normalise(row.get(_KEYS["zh"][0]) or row[story]))
    answered = list(options).index(answer)
    return StoryQuestion(
        name, state, story_id, row[story], row[text], tuple(options.values()), answered
    )
