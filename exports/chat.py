"""`exports chat`: the pre-tagging prompts with accepted labels as answers, for fine-tuning."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotate.pretag.replies import write_reply
from annotate.pretag.requests import field_request
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import schemes_present
from exports.card import write_short_card
from exports.folder import writing_export
from exports.result import ExportResult
from exports.selection import Published, Selection
from guidelines.loader import Guidelines
from schemas.registry import get_scheme


def export_chat(
    folder: str | Path,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    guidelines: str | Path | None = None,
) -> ExportResult:
    """Write `SCHEME_SPLIT.jsonl`, with one `messages` line for each field of each accepted turn.

    A model tuned on the train file can stand in as `annotate pretag --model`.
    """
    result, texts, corpora = ExportResult(Path(folder)), Guidelines(guidelines), set()
    manifest: dict[str, Any] = {}
    unusable: Counter[str] = Counter()
    with (
        open_workspace(workspace) as opened,
        opened.exclusive("export"),
        opened.transaction(write=False),
        writing_export(result.path, "chat", manifest) as new,
    ):
        selection = Selection(opened)
        for declared in schemes_present(opened, scheme):
            for published in selection.dialogues(declared):
                if not (lines := list(_lines(texts, published, unusable))):
                    continue
                path = new / f"{declared.name}_{published.split}.jsonl"
                with path.open("a", encoding="utf-8", newline="\n") as file:
                    file.writelines(lines)
                counts = result.splits.setdefault(declared.name, {})
                counts[published.split] = counts.get(published.split, 0) + len(lines)
                result.rows += len(lines)
                corpora.add(published.dialogue.corpus)
        if not result.rows:
            raise selection.nothing_to_export()
        result.left_out = dict(sorted(selection.left_out.items()))
        result.notes += [
            f"{turns:,} turns give no example for {name}: a value that it needs is missing, "
            "incomplete or without polarity."
            for name, turns in unusable.items()
        ]
        manifest.update(splits=result.splits, left_out=result.left_out)
        write_short_card(new, "chat", opened, result, corpora)
    return result


def _lines(texts: Guidelines, published: Published, unusable: Counter[str]) -> Iterator[str]:
    dialogue, scheme = published.dialogue, get_scheme(published.dialogue.scheme)
    states = scheme.states(dialogue, published.track)
    for number, values in sorted(published.track.items()):
        for field in scheme.fields:
            reply = write_reply(field, values[field.name], states[number], number)
            if reply is None or any(values[name] is None for name in field.after):
                unusable[field.name] += 1
                continue
            request = field_request(texts, dialogue, number, field, values, states)
            answer = {"role": "assistant", "content": json.dumps(reply, ensure_ascii=False)}
            yield json.dumps({"messages": [*request.messages, answer]}) + "\n"
