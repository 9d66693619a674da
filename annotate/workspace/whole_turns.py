"""Reading labels that were accepted as whole turns: in a dataset, or by an earlier release."""

from collections.abc import Mapping

from annotate.workspace.database import Workspace
from annotate.workspace.decisions import add_decision_labels
from annotate.workspace.labels import add_label
from schemas.consensus.edits import entered_parts
from schemas.consensus.evidence import RULES
from schemas.consensus.outcome import CHOSEN, WRITTEN
from schemas.dialogue import Dialogue, ValuesByTurn
from schemas.labels import Label
from schemas.origins import Edited, Mode


def inherited_reason(label: Label, rule: str, chosen: bool) -> str:
    """Return why a label is accepted. Formats 1 and 2 stored the rule for verdicts too."""
    if rule not in RULES:
        return rule
    if label.origin.mode == Mode.ADJUDICATION:
        return WRITTEN
    return CHOSEN if chosen or (label.origin.model_extra or {}).get("chosen") else rule


def store_edit(
    workspace: Workspace,
    decision: int,
    dialogue: Dialogue,
    first: Label,
    before: ValuesByTurn,
    after: ValuesByTurn,
    labels: Mapping[int, Label],
) -> None:
    """Store as edits what the lead's whole-turn `labels` changed from `before` to `after`.

    `first` gives the author and the reason.
    """
    versions = workspace.schemes.versions(dialogue.scheme)
    origin = Edited(mode=first.origin.mode, why=getattr(first.origin, "why", ""))
    added = []
    for turn, values in entered_parts(versions.newest, dialogue, before, after).items():
        # In the words of the edit's own version, so that later changes act on it as they did.
        version = labels.get(turn, first).version
        descents, stored = versions.descents(version), {}
        for name, value in values.items():
            earlier = descents[name].earlier
            is_part = isinstance(value, dict) and (None in value.values() or not earlier.names)
            if is_part and earlier.names:
                value = {old: value[new] for old, new in descents[name].names.items()}
            stored[earlier.name] = value if is_part else labels[turn].stored[earlier.name]
        added.append(
            add_label(
                workspace, dialogue.id, turn, first.author, stored, origin=origin, version=version
            )
        )
    add_decision_labels(workspace, decision, "edit", added)
