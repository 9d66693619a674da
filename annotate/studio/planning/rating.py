"""Rating rounds: a random sample of labelled dialogues, each rated by everyone."""

from itertools import islice

from annotate.studio.planning.request import NothingToSendError, Plan, Request
from annotate.studio.planning.shown import card
from annotate.workspace.decisions import accepted_labels, discarded_dialogues
from annotate.workspace.dialogues import dialogue_ids, get_dialogue
from annotate.workspace.labels import labels_by, track_of
from annotate.workspace.runs import newest_run_for, run_track
from annotate.workspace.tasks import Content

SAMPLE = 100


def plan_rating(request: Request) -> Plan:
    """Whoever joins the round later rates the same labels as those before them."""
    workspace = request.workspace
    sample: dict[str, list[Content]] = {}
    for tasks in request.held.values():
        before = set(sample)
        for task in (task for task in tasks if task.dialogue not in before):
            content = Content(task.dialogue, task.turn, task.mode, task.label, task.shown)
            sample.setdefault(task.dialogue, []).append(content)
    names = set(dialogue_ids(workspace, request.scheme.name)) - {*discarded_dialogues(workspace)}
    drawn = sorted(names - sample.keys(), key=lambda name: request.draw("sample", name))
    room = max((request.options.limit or SAMPLE) - len(sample), 0)
    for contents in islice(filter(None, (_contents(request, name) for name in drawn)), room):
        sample[contents[0].dialogue] = contents
    if not sample:
        raise NothingToSendError("no dialogue has labels to rate. Run `annotate pretag`")
    if len({*request.annotators, *request.held}) < 2:
        request.warn("there is one rater, so agreement cannot be measured")

    groups = {name: get_dialogue(workspace, name).group for name in sample}
    plan: Plan = {}
    for email in request.annotators:
        held = {task.dialogue for task in request.held.get(email, ())}
        lacking = [name for name in sample if name not in held]
        free = [name for name in lacking if request.may_get(email, groups[name])]
        if left := len(lacking) - len(free):
            reason = f"does not get {left} dialogues: opted out, or still to be labelled blind"
            request.warn(reason, email)
        plan[email] = [content for name in free for content in sample[name]]
    return plan


def _contents(request: Request, dialogue_id: str) -> list[Content]:
    """The named run's labels; else the accepted ones; else the newest run's."""
    workspace, scheme = request.workspace, request.scheme
    dialogue = get_dialogue(workspace, dialogue_id)
    labels = {} if request.run else accepted_labels(workspace, dialogue_id)
    track = track_of(labels.values())
    if not labels and (run := request.run or newest_run_for(workspace, dialogue)):
        labels = labels_by(workspace, dialogue_id, run.id)
        track = run_track(workspace, dialogue_id, run.id)
    states = scheme.states(dialogue, track)
    return [
        Content(dialogue_id, n, "rating", label.id, {"cards": [card(scheme, track[n], states[n])]})
        for n, label in sorted(labels.items())
    ]
