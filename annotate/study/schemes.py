"""`annotate scheme`: starting a scheme's folder, adding it or its next version, and listing."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from annotate.pretag.builtin import RULEBOOKS
from annotate.workspace.database import DATABASE, Workspace, open_workspace
from annotate.workspace.dialogues import dialogue_ids, get_dialogue, recount_turns
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.labels import authors, labels_in_versions, pretags_of
from annotate.workspace.outcomes import accepted_labels, refresh_outcomes
from annotate.workspace.rounds import all_rounds
from guidelines.changes import Change, changes_between, check_change
from guidelines.folder import (
    BUILT_IN,
    DECLARATION,
    SchemeFolder,
    built_in_folder,
    built_in_names,
    read_folder,
    read_text,
)
from guidelines.folder_checks import check_folder
from guidelines.loader import Guidelines
from schemas.declaration import check_scheme_name
from schemas.errors import InputError
from schemas.keys import BadKeyError
from schemas.results import short_repr


@dataclass(frozen=True)
class NewScheme:
    name: str
    version: int
    """The version number of the scheme that was copied, or 1 if none was."""
    folder: Path
    files: list[str]

    __repr__ = short_repr


@dataclass
class CountedChange:
    field: str
    kind: str
    what: str
    asks_again: bool
    """Whether the change makes existing labels invalid, so that people must answer again.

    `annotate push correction --outdated` asks them.
    """
    labels: int = 0
    """The number of current labels that the change affects, pre-tags included."""
    accepted: int = 0


@dataclass
class AddedScheme:
    name: str
    version: int
    added: bool = False
    """Whether the version was stored. It is not if it is unchanged, declined or a dry run."""
    changes: list[CountedChange] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """The names of the scheme's files that differ from the version before."""
    open_rounds: list[str] = field(default_factory=list)
    """The names of the scheme's open rounds, which go on under the version they began with."""
    warnings: list[str] = field(default_factory=list)

    __repr__ = short_repr


@dataclass(frozen=True)
class ListedScheme:
    name: str
    version: int
    unit: str
    roles: list[str]
    fields: list[str]
    dialogues: int
    labels: dict[int, int]
    """The number of labels given under each version of the scheme, by version number."""
    built_in: str | None
    """The name of the built-in scheme that the newest version is identical to, or None."""


@dataclass(frozen=True)
class Schemes:
    schemes: list[ListedScheme]

    __repr__ = short_repr


def new_scheme(
    folder: str | Path,
    *,
    source: str | None = None,
    name: str | None = None,
    workspace: str | Path = "workspace",
) -> NewScheme:
    """Write a scheme folder for the user to edit: a small example, or a copy of another scheme.

    Args:
        folder: A new or empty folder.
        source: The name of a scheme to copy. The workspace's newest version of it is preferred to a
            built-in one.
        name: The new scheme's name. By default an example is named after its folder, and a copy
            keeps its name, so that adding it makes that scheme's next version.
        workspace: The workspace's folder, in which to look for `source`.
    """
    folder = Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already. Name a new folder for the scheme.")
    if source:
        copied = _scheme_named(source, workspace)
        files, was, version = dict(copied.files), copied.scheme.name, copied.version
    else:
        files, was, version = {DECLARATION: read_text(BUILT_IN / "new_scheme.toml")}, "NAME", 1
        slug = re.sub(r"[^a-z0-9_-]+", "_", folder.resolve().name.casefold())
        name = name or slug.lstrip("0123456789_-")[:30] or "my_scheme"
    name = name or was
    try:
        check_scheme_name(name)
    except BadKeyError as error:
        raise InputError(f"--{error}") from None
    for file, text in files.items():
        if file == DECLARATION and name != was:
            text = re.sub(r"""(?m)^name *= *["'].*?["']""", f'name = "{name}"', text, count=1)
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        text = text.replace(f'"{was}/prompts/', f'"{name}/prompts/')
        (folder / file).write_text(text, encoding="utf-8")
    return NewScheme(name, version, folder, sorted(files))


def add_scheme(
    folder: str | Path,
    *,
    workspace: str | Path = "workspace",
    dry_run: bool = False,
    confirm: Callable[[AddedScheme], bool] = lambda preview: True,
) -> AddedScheme:
    """Check a scheme's folder and store it in the workspace, as a new scheme or the next version.

    No stored label changes: renames and merges apply when labels are read.

    Args:
        folder: The scheme's folder, or the name of a built-in scheme.
        workspace: The workspace's folder, which is created if need be.
        dry_run: Only return the changes, and store nothing.
        confirm: A function that is shown the changes, and returns whether to store them.

    Example:
        >>> import annotate
        >>> made = annotate.new_scheme("sales")
        >>> added = annotate.add_scheme(made.folder)
        >>> added.name, added.version
        ('sales', 1)
    """
    built_in = str(folder) in built_in_names() and not Path(folder, DECLARATION).exists()
    new = built_in_folder(str(folder)) if built_in else read_folder(Path(folder))
    warnings = check_folder(new) + ([] if built_in else _unread_files(new))
    if (rulebook := new.scheme.rulebook) and rulebook not in RULEBOOKS:
        raise InputError(
            f"{new.place / DECLARATION}: rulebook: there is no {rulebook!r}. "
            f"Choose from {', '.join(RULEBOOKS)}, or take the key out."
        )
    if dry_run and not (Path(workspace) / DATABASE).exists():
        return AddedScheme(new.scheme.name, 1, warnings=warnings)
    with open_workspace(workspace, create=True) as opened, opened.exclusive("scheme"):
        earlier = _earlier(opened, new, built_in)
        result = AddedScheme(new.scheme.name, len(earlier) + 1, warnings=warnings)
        if earlier and earlier[-1].files == new.files:
            return replace(result, version=len(earlier))
        new = replace(new, version=result.version)
        if earlier:
            _compare(opened, earlier, new, result)
        if not confirm(result) or dry_run:
            return result
        with opened.transaction():
            if earlier:
                opened.schemes.keep(result.name)
            opened.schemes.add(new)
            recount_turns(opened, new.scheme)
            refresh_outcomes(opened, result.name)
        return replace(result, added=True)


def list_schemes(*, workspace: str | Path = "workspace", scheme: str | None = None) -> Schemes:
    """List the schemes that a workspace can use, with their fields and counts of labels.

    Args:
        workspace: The workspace's folder. If there is none yet, the built-in schemes are listed.
        scheme: List only this scheme.
    """
    if not (Path(workspace) / DATABASE).exists():
        folders = [built_in_folder(name) for name in built_in_names() if "-" not in name]
        return Schemes([_listed(f, 0, {}) for f in folders if scheme in (None, f.scheme.name)])
    with open_workspace(workspace) as opened:
        return Schemes(
            [
                _listed(
                    opened.schemes.folders(name)[-1],
                    len(dialogue_ids(opened, name)),
                    labels_in_versions(opened, name),
                )
                for name in ([scheme] if scheme else opened.schemes.names)
            ]
        )


def _listed(folder: SchemeFolder, dialogues: int, labels: dict[int, int]) -> ListedScheme:
    scheme = folder.scheme
    same = (name for name in built_in_names() if built_in_folder(name).files == folder.files)
    return ListedScheme(
        name=scheme.name,
        version=scheme.version,
        unit=scheme.unit,
        roles=list(scheme.roles),
        fields=[one.name for one in scheme.fields],
        dialogues=dialogues,
        labels=labels,
        built_in=next(same, None),
    )


def _scheme_named(name: str, workspace: str | Path) -> SchemeFolder:
    if (Path(workspace) / DATABASE).exists():
        with open_workspace(workspace) as opened:
            if name in opened.schemes.names or name not in built_in_names():
                return opened.schemes.folders(name)[-1]
    return built_in_folder(name)


def _earlier(workspace: Workspace, new: SchemeFolder, built_in: bool) -> list[SchemeFolder]:
    """Return the versions that a newly added scheme folder follows, or none if it is the first.

    An edited copy follows its built-in scheme even before that is used, so that the public
    corpora's labels can still be read. Any other folder replaces an unused scheme of its name.
    """
    name = new.scheme.name
    if name not in workspace.schemes.names:
        return []
    folders = workspace.schemes.folders(name)
    same = (folders[0].scheme.unit, folders[0].scheme.roles) == (new.scheme.unit, new.scheme.roles)
    return folders if workspace.schemes.added_at(name) or (same and not built_in) else []


def _compare(
    workspace: Workspace, earlier: list[SchemeFolder], new: SchemeFolder, result: AddedScheme
) -> None:
    old, ids = earlier[-1], dialogue_ids(workspace, result.name)
    try:
        if ids:
            check_change([folder.scheme for folder in earlier], new.scheme)
    except BadKeyError as error:
        raise InputError(f"{new.place / DECLARATION}: {error}") from None
    defined, redefined = (Guidelines(schemes=[f]).definitions(f.scheme) for f in (old, new))
    changes = list(changes_between(old.scheme, new.scheme, defined, redefined))
    result.changes = [CountedChange(c.field, c.kind, c.what, c.asks_again) for c in changes]
    if changes:
        _count_touched_labels(workspace, changes, result)
    result.files = sorted({name for name, _ in old.files.items() ^ new.files.items()})
    result.open_rounds = [r.name for r in all_rounds(workspace, result.name) if not r.closed_at]
    same = [one.version for one in earlier[:-1] if one.scheme.fields == new.scheme.fields]
    if same and old.scheme.fields != new.scheme.fields:
        result.warnings.append(
            f"It declares what version {same[-1]} did, so labels given up to then read as they "
            "did then. The changes hold only for later labels."
        )
    result.warnings += _likely_renames(changes)


def _count_touched_labels(workspace: Workspace, changes: list[Change], result: AddedScheme) -> None:
    """Add to each of `result.changes` the number of labels that the change affects."""
    reader, runs = EvidenceReader(workspace, result.name), authors(workspace, "run")
    for name in dialogue_ids(workspace, result.name):
        dialogue, accepted = get_dialogue(workspace, name), accepted_labels(workspace, name)
        current = reader.labels_by_round(dialogue) + reader.imported_labels(dialogue)
        turn = dialogue.turn
        current += [x for run in runs for x in pretags_of(workspace, name, run).values()]
        for change, count in zip(changes, result.changes, strict=True):
            count.labels += sum(change.touches(x.values, turn(x.turn)) for x in current)
            count.accepted += sum(change.touches(x.values, turn(x.turn)) for x in accepted.values())


def _likely_renames(changes: list[Change]) -> list[str]:
    dropped = [change for change in changes if change.kind == "dropped"]
    added = [change for change in changes if change.kind == "added"]
    return [
        f"{gone.field} loses {gone.names[0]} and gains another. If that is a new name, add "
        f'renamed = {{ "{gone.names[0]}" = "NEW" }} to the field, and its labels carry over.'
        for gone in dropped
        if gone.names and any(new.earlier == gone.earlier for new in added)
    ] + [
        f"The field {gone.field} goes and another comes. If that is a new name, add "
        f'was = "{gone.field}" to the new one, and its labels carry over.'
        for gone in dropped
        if not gone.names and any(new.earlier is None for new in added)
    ]


def _unread_files(folder: SchemeFolder) -> list[str]:
    return [
        f"{path} is not read. A scheme has scheme.toml, tutorial.md, rubric.toml, "
        "comparison.toml, questions.toml, exam_FORM.jsonl and prompts/FIELD.j2."
        for path in sorted(folder.place.iterdir())
        if path.name not in folder.files
        and re.match(r"tutorial|rubric|comparison|questions|exam|.*\.j2$", path.name, re.IGNORECASE)
    ]
