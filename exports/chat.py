"""`exports chat`: the pre-tagging prompts with accepted labels as answers, for fine-tuning."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from annotate.output.phrases import counted
from annotate.pretag.taggers.replies import write_reply
from annotate.pretag.taggers.requests import derivation, field_request
from annotate.workspace.named_ids import Ids
from exports.result import ExportResult
from exports.rows import unknown_labels
from exports.selection import Published
from exports.steps import exporting
from guidelines.loader import Guidelines
from schemas.dialogue import Values
from schemas.errors import InputError
from schemas.fields import Field

MOST_MESSAGES = 8_000
"""The most messages that a dialogue may have in `exports chat`.

Each example repeats all that was said before it, so a longer dialogue would give gigabytes.
"""


def export_chat(
    folder: str | Path,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    ids: Ids | None = None,
    guidelines: str | Path | None = None,
) -> ExportResult:
    """Write the accepted labels as chat examples, for fine-tuning a pre-tagging model.

    Each file `SCHEME_SPLIT.jsonl` has one `messages` line for each field of each accepted turn. A
    model that is tuned on the train file can be named in `annotate pretag --model`.

    Args:
        folder: A new or empty folder, or an earlier export of this kind to replace.
        workspace: The workspace's folder.
        scheme: Export only this scheme.
        ids: Export only these dialogues, given as ids or a file of ids.
        guidelines: A folder whose files replace the scheme's prompts.
    """
    unusable: Counter[tuple[str, str]] = Counter()
    with exporting("chat", folder, workspace, scheme, ids, with_runs=True) as export:
        selection, result = export.selection, export.result
        texts = selection.workspace.guidelines(guidelines)
        for declared in selection.schemes:
            for published in selection.dialogues(declared):
                if len(published.dialogue.utterances) > MOST_MESSAGES:
                    raise InputError(
                        f"{published.dialogue.id} has over {MOST_MESSAGES:,} messages, the limit "
                        "of `exports chat`, since each example repeats all before it. Name the "
                        "other dialogues with --ids."
                    )
                path = export.folder / f"{declared.name}_{published.split}.jsonl"
                with path.open("a", encoding="utf-8", newline="\n") as file:
                    lines = sum(bool(file.write(x)) for x in _lines(texts, published, unusable))
                if lines:
                    result.count(declared.name, published.split, lines)
                elif not path.stat().st_size:
                    path.unlink()
        shared = Counter(field.name for one in selection.schemes for field in one.fields)
        for (owner, name), turns in unusable.items():
            verb = "gives" if turns == 1 else "give"
            field_name = f"{owner}.{name}" if shared[name] > 1 else name
            result.notes.append(
                f"{counted(turns, 'turn')} {verb} no example for {field_name}: a value that it "
                "needs is missing, incomplete, without polarity, or older than an option."
            )
        if result.notes and not result.rows:
            raise InputError(f"There is nothing to learn from. {' '.join(result.notes)}")
    return result


def _lines(
    texts: Guidelines, published: Published, unusable: Counter[tuple[str, str]]
) -> Iterator[str]:
    """Yield a dialogue's chat examples as JSON lines, and count the skipped ones in `unusable`.

    An answer from before an option was added is skipped, since it would teach that the option does
    not apply.
    """
    dialogue, scheme = published.dialogue, published.versions.newest
    states = scheme.states(dialogue, published.track)
    for number, values in sorted(published.track.items()):
        turn = dialogue.turn(number)
        unknown = unknown_labels(published.versions, published.accepted[number], turn)
        outdated = {name.partition("=")[0] for name in unknown}
        for field in scheme.fields_at(turn):
            if derivation(texts, scheme, field):  # No model is ever asked for it.
                continue
            reply = write_reply(field, values.get(field.name), states[number], number)
            lacking = any(values.get(name) is None for name in field.after)
            if reply is None or lacking or field.name in outdated:
                unusable[scheme.name, field.name] += 1
                continue
            request = field_request(
                texts, dialogue, number, field, values, states, _held(published, field, number)
            )
            answer = {"role": "assistant", "content": json.dumps(reply, ensure_ascii=False)}
            yield json.dumps({"messages": [*request.messages, answer]}) + "\n"


def _held(published: Published, field: Field, turn: int) -> Values:
    """Return the speaker's accepted value before a turn, if the field carries and there is one."""
    if not field.carries:
        return {}
    before = published.versions.newest.previous_turns(published.dialogue, field)[turn]
    value = published.track.get(before, {}).get(field.name)
    return {} if value is None else {field.name: value}
