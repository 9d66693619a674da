from annotate.study.labels_frame import labels_frame
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import iter_dialogues


def dialogues(workspace):
    with open_workspace(workspace) as opened:
        return {dialogue.id: dialogue for dialogue in iter_dialogues(opened)}


def said(workspace, name):
    return [(u.speaker, u.name, u.text) for u in dialogues(workspace)[name].utterances]


def labels(workspace, *columns, **options):
    """Those columns of every label, with None where there is no value."""
    frame = labels_frame(workspace=workspace, **options).reindex(columns=columns).astype(object)
    return [tuple(row) for row in frame.where(frame.notna(), None).itertuples(index=False)]


def reasons(notices):
    return " | ".join(notice.reason for notice in notices)
