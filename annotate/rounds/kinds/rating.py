"""Rating rounds: a random sample of labelled dialogues, each rated by everyone."""

from itertools import islice

from annotate.output.phrases import counted
from annotate.rounds.own_work import writers_shown
from annotate.rounds.request import NothingToSendError, Plan, PushRequest
from annotate.rounds.task_contents import card
from annotate.workspace.dialogues import dialogue_ids, get_dialogue
from annotate.workspace.labels import pretags_of, track_of
from annotate.workspace.outcomes import accepted_labels, discarded_dialogues, stored_label
from annotate.workspace.questions import RatingQuestion
from annotate.workspace.runs import newest_run_for, run_track
from annotate.workspace.tasks import Content
from schemas.origins import Mode

SAMPLE = 100
"""The number of dialogues in a rating round, unless `--limit` or `--ids` says otherwise."""


def plan_rating(request: PushRequest) -> Plan:
    """Draw a random sample of labelled dialogues, and give each rater all of them to score.

    Whoever joins the round later rates the same labels as those before them. Nobody rates people's
    labels of a dialogue that they labelled themselves.
    """
    workspace = request.workspace
    sample: dict[str, list[Content]] = {}
    for tasks in request.held.values():
        before = set(sample)
        for task in (t for t in tasks if t.dialogue not in before and not t.returned_from):
            sample.setdefault(task.dialogue, []).append(task.content)
    names = set(dialogue_ids(workspace, request.scheme.name)) - {*discarded_dialogues(workspace)}
    drawn = sorted(
        filter(request.wants, names - sample.keys()), key=lambda name: request.draw("sample", name)
    )
    room = (
        request.room(len(sample), SAMPLE if request.settings.ids is None else None) if drawn else 0
    )
    for contents in islice(filter(None, (_contents(request, name) for name in drawn)), room):
        sample[contents[0].dialogue] = contents
    if not sample:
        raise NothingToSendError("no dialogue has labels to rate. Run `annotate pretag`")
    if len({*request.annotators, *request.held}) < 2:
        request.warn("there is one rater, so agreement cannot be measured")

    groups = {name: get_dialogue(workspace, name).group for name in sample}
    writers = {name: writers_shown(workspace, contents) for name, contents in sample.items()}
    plan: Plan = {}
    for rater in request.annotators:
        held = {task.dialogue for task in request.held.get(rater, ())}
        lacking = [name for name in sample if name not in held]
        free = [name for name in lacking if request.may_get(rater, groups[name])]
        if left := len(lacking) - len(free):
            reason = f"does not get {left} dialogues: opted out, or still to be labelled blind"
            request.warn(reason, rater)
        others = [name for name in free if rater not in writers[name]]
        if own := len(free) - len(others):
            request.warn(f"does not get {counted(own, 'dialogue')} that they labelled", rater)
        plan[rater] = [content for name in others for content in sample[name]]
    return plan


def _contents(request: PushRequest, dialogue_id: str) -> list[Content]:
    """Build a rating task for each labelled turn of a dialogue.

    The labels are those of the run that the lead named, or else the accepted ones, or else the
    newest run's.
    """
    workspace, scheme = request.workspace, request.scheme
    dialogue = get_dialogue(workspace, dialogue_id)
    labels = {} if request.run else accepted_labels(workspace, dialogue_id, with_runs=True)
    track = track_of(labels.values())
    if not labels and (run := request.run or newest_run_for(workspace, dialogue)):
        labels = pretags_of(workspace, dialogue_id, run.id)
        track = run_track(workspace, dialogue_id, run.id)
    states = scheme.states(dialogue, track)
    rated, contents = {criterion.field for criterion in request.settings.criteria}, []
    for turn in (turn for turn in scheme.turns(dialogue) if turn.number in labels):
        number, values = turn.number, track[turn.number]
        fields = [f for f in scheme.fields_at(turn) if values.get(f.name) is not None]
        if asked := [field.name for field in fields if field.name in rated]:
            question = RatingQuestion(
                asked={number: asked}, cards=[card(scheme, values, states[number])]
            )
            rated_label = stored_label(workspace, labels[number])
            contents.append(Content(dialogue_id, number, Mode.RATING, question, rated_label.id))
    return contents
