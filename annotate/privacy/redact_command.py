"""`annotate redact`: replacing personal details by stand-ins, wherever they were stored."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from annotate.privacy import erasure_reach
from annotate.privacy.detect import Detail, checked_regions, details_in, texts_of
from annotate.privacy.gate import KEEP_ALL
from annotate.privacy.name_model import MODEL, names_in
from annotate.privacy.stand_ins import STAND_IN, StandIns, label_words, strings_in
from annotate.studio.client import Server
from annotate.studio.pull import pull_rounds
from annotate.studio.server.environment import DATABASE
from annotate.studio.server.process import FOLDER
from annotate.studio.server.stored_data import purge_server
from annotate.workspace.cached_replies import redact_replies
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import dialogue_ids, get_dialogue, iter_dialogues
from annotate.workspace.erasures import add_erasure, erased_counts, is_unwiped
from annotate.workspace.outcomes import decide_now, unchanged_dialogues
from annotate.workspace.privacy import keep_details, privacy_choices, set_regions
from annotate.workspace.redaction import (
    erasing,
    redact_own_server,
    redact_stored,
    wipe,
    written_by_people,
)
from annotate.workspace.rounds import Round, all_rounds
from schemas.errors import InputError
from schemas.hashing import normalise
from schemas.results import short_repr

_NAMED, _NAME = "redacted", "name"


@dataclass
class Find:
    kind: str
    spellings: list[str]
    stand_in: str
    dialogues: list[str]
    """The ids of the dialogues in whose text, labels or comments the detail was found."""


@dataclass
class Redaction:
    finds: list[Find] = field(default_factory=list)
    kept: int = 0
    """The number of personal details that stay because the lead chose so, now or earlier."""
    changed: dict[str, int] = field(default_factory=dict)
    """The number of records that were changed, by table or other place."""
    files: list[str] = field(default_factory=list)
    """The paths of the downloaded corpora and exam feedback sheets that the redaction deletes."""
    warnings: list[str] = field(default_factory=list)
    not_reached: list[str] = field(default_factory=list)
    done: bool = False

    __repr__ = short_repr


def redact(
    *,
    texts: Sequence[str] = (),
    keep: Sequence[str] = (),
    names: bool = False,
    name_model: str = MODEL,
    regions: Sequence[str] = (),
    yes: bool | Callable[[Redaction], bool] = False,
    dry_run: bool = False,
    skip_server: bool = False,
    workspace: str | Path = "workspace",
) -> Redaction:
    """Find personal details in a workspace, and replace each by a stand-in such as [NAME 2].

    Ids and labels' options never change. After an interruption, call it again.

    Args:
        texts: Further texts to replace.
        keep: Details, kinds of detail or "all" to leave as they are. They no longer stop an export
            or a remote model, and the choice is remembered.
        names: Also find people's names, with a local model.
        name_model: The model that finds names.
        regions: The countries whose local telephone numbers to find. The choice is remembered.
        yes: Whether to replace what is found, or a function that is shown it and decides. By
            default the details are only listed.
        dry_run: Only list the details, whatever `yes` says.
        skip_server: Go on without Label Studio, if it is gone.
        workspace: The workspace's folder.

    Example:
        >>> import annotate
        >>> _ = annotate.import_files(["examples/persuasion.csv"])
        >>> annotate.redact(texts=["Felix"], yes=True).finds[0].stand_in
        '[REDACTED 1]'
    """
    texts, keep = ([one] if isinstance(one, str) else list(one) for one in (texts, keep))
    regions = checked_regions(regions)
    if short := [text for text in texts if len(text.strip()) < 2]:
        raise InputError(f"--text {short[0]!r} is too short to replace safely. Give more of it.")
    with open_workspace(workspace) as opened, opened.exclusive("push"), opened.exclusive("pretag"):
        if is_unwiped(opened):
            wipe(opened)
        searched = regions or privacy_choices(opened).regions
        finds, kept = _finds(opened, texts, keep, name_model if names else None, searched)
        result = Redaction(finds, kept=len({mark for _, mark in kept}))
        if yes and not dry_run:
            keep_details(opened, kept)
            if regions:
                set_regions(opened, regions)
        found = {spelling for find in result.finds if find.dialogues for spelling in find.spellings}
        result.warnings = [f"{text!r} stands in no dialogue or label." for text in {*texts} - found]
        result.finds = [find for find in result.finds if find.dialogues]
        if not result.finds:
            result.done = True
            return result
        stand_ins = _stand_ins(opened, result.finds)
        touched = {name for find in result.finds for name in find.dialogues}
        corpora = {name.partition("/")[0] for name in touched}
        files = erasure_reach.files_to_delete(opened, corpora, exams=True)
        result.files, result.not_reached = (
            list(map(str, files)),
            erasure_reach.beyond_reach(opened, files),
        )
        if telling := [name for name in dialogue_ids(opened) if stand_ins.text(name) != name]:
            result.not_reached.append(f"Ids never change, and some hold a find: {telling[0]}.")
        if not (yes(result) if callable(yes) else yes) or dry_run:
            return result
        with erasure_reach.server_for(opened, skip_server) as server:
            result.not_reached += erasure_reach.elsewhere(opened, server)
            if server:
                pull_rounds(opened, server, _open_rounds(opened))
            decided = unchanged_dialogues(opened)
            sent = _on_the_server(opened, server, stand_ins, result) if server else 0
        replies = redact_replies(opened, stand_ins.text)
        for path in files:
            path.unlink()
        with erasing(opened):
            result.changed = redact_stored(opened, stand_ins)
            # Answers that were redacted on the server came back as new, but nobody changed them.
            for name in sorted(decided - unchanged_dialogues(opened)):
                decide_now(opened, get_dialogue(opened, name))
            add_erasure(opened, "redact", "", Counter(find.kind for find in result.finds))
        wipe(opened)
        result.changed |= {"cached replies": replies, "on the server": sent}
        result.done = True
        return result


def _texts(workspace: Workspace) -> Iterator[tuple[str, str]]:
    """Yield (dialogue id, text) for every text in the workspace that may hold a personal detail."""
    labels = _label_words(workspace)
    for dialogue in iter_dialogues(workspace):
        yield from ((dialogue.id, text) for text in texts_of(dialogue) if text)
    for name, _, value in written_by_people(workspace):
        yield from ((name, text) for text in strings_in(value) if text not in labels)


def _finds(
    workspace: Workspace,
    named: Sequence[str],
    keep: Sequence[str],
    name_model: str | None,
    regions: Sequence[str],
) -> tuple[list[Find], set[tuple[str, str]]]:
    """Return the details to replace, and the (dialogue id, hash) of each one that the lead keeps.

    Finds are in the order in which they are met, so that a rerun gives the same stand-ins.
    """
    people: dict[str, list[str]] = {}
    if name_model:
        bare = (STAND_IN.sub("", text) for _, text in _texts(workspace))
        for text, name in names_in(bare, name_model):
            people.setdefault(text, []).append(name)
    searches = {text: StandIns({text: "[FOUND 1]"}) for text in named}
    wanted, numbers = set(map(normalise, keep)), erased_counts(workspace, "redact")
    kept_marks = set(privacy_choices(workspace).kept)
    kept_marks.update(detail.mark for text in keep for detail in details_in(text, regions))
    kept: set[tuple[str, str]] = set()
    finds: dict[tuple[str, str], Find] = {}
    places: dict[tuple[str, str], dict[str, None]] = {}
    for dialogue, text in _texts(workspace):
        details = [
            Detail(_NAMED, t, normalise(t)) for t, s in searches.items() if s.text(text) != text
        ]
        details += details_in(text, regions)
        details += [Detail(_NAME, n, normalise(n)) for n in people.get(STAND_IN.sub("", text), ())]
        for detail in details:
            key = _NAMED if (_NAMED, normalise(detail.text)) in finds else detail.kind, detail.same
            if key[0] == _NAMED:
                key = _NAMED, normalise(detail.text)
            elif detail.mark in kept_marks or not wanted.isdisjoint(
                {KEEP_ALL, normalise(detail.kind), normalise(detail.text)}
            ):
                kept.add((dialogue, detail.mark))
                continue
            if key not in finds:
                numbers[key[0]] += 1
                finds[key] = Find(key[0], [], f"[{key[0].upper()} {numbers[key[0]]}]", [])
            if detail.text not in finds[key].spellings:
                finds[key].spellings.append(detail.text)
            places.setdefault(key, {})[dialogue] = None
    for key, find in finds.items():
        find.dialogues = list(places[key])
    return list(finds.values()), kept


def _label_words(workspace: Workspace) -> set[str]:
    schemes = workspace.schemes
    return label_words(one for name in schemes.names for one in schemes.versions(name).all)


def _stand_ins(workspace: Workspace, finds: Sequence[Find]) -> StandIns:
    """Build the replacer for these details.

    A name that the model found is replaced only as it is spelt: "Will" goes, and "will" stays.
    """
    return StandIns(
        {spelling: find.stand_in for find in finds for spelling in find.spellings},
        _label_words(workspace),
        exact={spelling for find in finds if find.kind == _NAME for spelling in find.spellings},
    )


def _open_rounds(workspace: Workspace) -> list[Round]:
    return [round_ for round_ in all_rounds(workspace) if not round_.closed_at]


def _on_the_server(
    workspace: Workspace, server: Server, stand_ins: StandIns, result: Redaction
) -> int:
    rounds = _open_rounds(workspace)
    own = workspace.folder / FOLDER / DATABASE
    changed = redact_own_server(own, stand_ins) if own.exists() else 0
    # What follows changes an answer in the lead's name, after which it would not be taken.
    pull_rounds(workspace, server, rounds)
    through_api = sum(
        server.rewrite(remote_id, stand_ins.json)
        for round_, project in erasure_reach.sent_projects(workspace)
        if (remote_id := server.find_project(round_, project))
    )
    if through_api:
        pull_rounds(workspace, server, rounds)
        result.not_reached.append(f"Answers on {server.url} that were begun and not submitted.")
    result.not_reached += [f"{left.record}: {left.reason}." for left in purge_server(server)]
    return changed + through_api
