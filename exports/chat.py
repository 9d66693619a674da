"""`exports chat`: the pre-tagging prompts with accepted labels as answers, for fine-tuning."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from annotate.output.phrases import counted
from annotate.pretag.taggers.replies import write_reply
from annotate.pretag.taggers.requests import DialogueRequests, derivation, request_groups
from annotate.workspace.dialogues import field_keys
from annotate.workspace.named_ids import Ids
from exports.result import ExportResult
from exports.rows import unknown_labels
from exports.selection import Published
from exports.steps import exporting
from guidelines.loader import Guidelines
from schemas.carrying import held_before
from schemas.errors import InputError
from schemas.rankings import tied_items


def export_chat(
    folder: str | Path,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    ids: Ids | None = None,
    guidelines: str | Path | None = None,
) -> ExportResult:
    """Write the accepted labels as chat examples, for fine-tuning a pre-tagging model.

    Each file `SCHEME_SPLIT.jsonl` has one `messages` line for each request that `annotate pretag`
    sends about an accepted turn. A model that is tuned on the train file can be its `--model`.

    Args:
        folder: A new or empty folder, or an earlier export of this kind to replace.
        workspace: The workspace's folder.
        scheme: Export only this scheme.
        ids: Export only these dialogues, given as ids or a file of ids.
        guidelines: A folder whose files replace the scheme's prompts.
    """
    unusable: Counter[tuple[str, str]] = Counter()
    with exporting("chat", folder, workspace, scheme, ids) as export:
        selection, result = export.selection, export.result
        texts = selection.workspace.guidelines(guidelines)
        for declared in selection.schemes:
            for published in selection.dialogues(declared):
                path = export.folder / f"{declared.name}_{published.split}.jsonl"
                with path.open("a", encoding="utf-8", newline="\n") as file:
                    lines = sum(bool(file.write(x)) for x in _lines(texts, published, unusable))
                if lines:
                    result.count(declared.name, published.split, lines)
                elif not path.stat().st_size:
                    path.unlink()
        for (owner, name), turns in unusable.items():
            verb = "gives" if turns == 1 else "give"
            field_name = field_keys(selection.workspace, selection.workspace.scheme(owner))[name]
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
    not apply. The fields that would share its request are then asked for without it.
    """
    dialogue, scheme = published.dialogue, published.versions.newest
    states = scheme.states(dialogue, published.track)
    requests = DialogueRequests(texts, dialogue)
    previous = scheme.carried_from(dialogue)
    for number, values in sorted(published.track.items()):
        turn = dialogue.turn(number)
        unknown = unknown_labels(published.versions, published.accepted[number], turn)
        outdated = {name.partition("=")[0] for name in unknown}
        # No model is ever asked for a field that a rule derives.
        asked = [field for field in scheme.fields_at(turn) if not derivation(texts, scheme, field)]
        replies = {}
        for field in asked:
            reply = write_reply(field, values.get(field.name), states[number], number)
            lacking = any(values.get(name) is None for name in field.after)
            if reply is not None and not lacking and field.name not in outdated:
                replies[field.name] = reply
        # A ranking is asked for whole.
        usable = [f for f in asked if all(x.name in replies for x in tied_items(scheme.fields, f))]
        unusable.update((scheme.name, field.name) for field in asked if field not in usable)
        for group in request_groups(texts, scheme, usable):
            held = held_before(group, previous, number, lambda n: published.track.get(n, {}))
            request = requests.request(number, group, values, states, held=held)
            joint = {key: value for field in group for key, value in replies[field.name].items()}
            answer = {"role": "assistant", "content": json.dumps(joint, ensure_ascii=False)}
            yield json.dumps({"messages": [*request.messages, answer]}) + "\n"
