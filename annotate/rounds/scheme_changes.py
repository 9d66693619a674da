"""What an outdated task tells its annotator: how the scheme changed, and the old answer."""

from collections.abc import Iterable

from annotate.workspace.database import Workspace
from annotate.workspace.labels import first_given, get_label
from annotate.workspace.questions import LabelQuestion
from annotate.workspace.rounds import Round
from annotate.workspace.tasks import Task
from schemas.fields import Field, Scale, option_key
from schemas.labels import Label

Changes = dict[int, dict[str, list[str]]]
"""The sentences that explain why a field is asked again, by turn and field."""


def changes_for(workspace: Workspace, round_: Round, tasks: Iterable[Task]) -> Changes:
    """Explain each field that some tasks on one dialogue ask again after a change of the scheme."""
    changes: Changes = {}
    for task in tasks:
        again = task.question.asked_again if isinstance(task.question, LabelQuestion) else {}
        for turn, names in again.items():
            if names and (number := task.label_filled_at(turn)):
                label = get_label(workspace, number)
                parts = first_given(workspace, label)
                changes[turn] = {
                    name: _explained(workspace, round_, name, parts.get(name, label))
                    for name in names
                }
    return changes


def _explained(workspace: Workspace, round_: Round, name: str, label: Label) -> list[str]:
    descent = workspace.schemes.versions(round_.scheme).descents(label.version).get(name)
    old = label.stored.get(descent.earlier.name) if descent else None
    if descent is None or old is None:
        return ["This has no answer that still holds." if descent else "This was not asked before."]
    field = round_.declared.field(name)
    return [
        *(_what_changed(descent.earlier, field, old) or ["This needs a new answer."]),
        f"The old answer was: {descent.earlier.describe(old)}",
    ]


def _what_changed(earlier: Field, field: Field, old: object) -> list[str]:
    if isinstance(field, Scale):
        kept = {field.spell(item) for item in earlier.names}
        return [f"“{item}” is new." for item in field.items if item not in kept]
    sentences = []
    for option in old if isinstance(old, list) else [old]:
        if parts := field.split.get(option_key(option)):
            sentences.append(f"“{option}” was split into {', '.join(map(str, parts))}.")
        elif field.names and field.spell(option) is None:
            sentences.append(f"“{option}” is no longer an option.")
    return sentences
