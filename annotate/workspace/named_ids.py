"""The dialogues that a user names, on the command line or in a file."""

from collections.abc import Iterable
from pathlib import Path

from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import dialogue_ids
from schemas.errors import InputError
from schemas.hashing import digest

Ids = str | Path | Iterable[str | Path]
"""The type of an argument that names dialogues: ids, ids joined by commas, or files of ids."""

_LARGEST_FILE = 50_000_000


def short_code(dialogue_id: str) -> str:
    """Return the code under which annotators see a dialogue in every round, such as `3FA9-C21B`."""
    digits = digest(["code", dialogue_id], 8).upper()
    return f"{digits[:4]}-{digits[4:]}"


def chosen_ids(
    workspace: Workspace, ids: Ids | None, scheme: str | None = None
) -> list[str] | None:
    """Return the full ids of the dialogues that a user named, in the order of import.

    If `ids` is None, so is the result, which callers take for every dialogue. An id may lack its
    corpus, unless two corpora have it, and a short code does as well. An unknown id raises
    InputError.
    """
    if ids is None:
        return None
    stored = dialogue_ids(workspace, scheme)
    known: dict[str, list[str]] = {}
    for name in stored:
        known.setdefault(name.partition("/")[2], []).append(name)
    known |= {name: [name] for name in stored}
    given = [ids] if isinstance(ids, str | Path) else ids
    wanted = [name for one in given for name in _spelt_out(one, known)]
    if not wanted:
        raise InputError("--ids names no dialogue. Give ids, or a file with one on each line.")
    if codes := {name: _as_code(name) for name in wanted if name not in known}:
        coded: dict[str, list[str]] = {}
        for name in stored:
            coded.setdefault(short_code(name), []).append(name)
        known |= {name: coded[code] for name, code in codes.items() if code in coded}
    if unknown := [name for name in wanted if name not in known]:
        more = f", nor {len(unknown) - 1:,} more of those named" if len(unknown) > 1 else ""
        like = f"Ids look like {', '.join(stored[:3])}." if stored else "Import some first."
        kind = f"{scheme} dialogue" if scheme else "dialogue"
        raise InputError(f"There is no {kind} {unknown[0]!r:.100}{more}. {like}")
    for name in wanted:
        if len(known[name]) > 1:
            raise InputError(
                f"Several dialogues are called {name!r}. Choose from {', '.join(known[name][:5])}."
            )
    found = {known[name][0] for name in wanted}
    return [name for name in stored if name in found]


def _as_code(typed: str) -> str:
    """Return what a user typed as a short code, in any letter case, after "Dialogue" or not."""
    return typed.upper().removeprefix("DIALOGUE ").strip()


def _spelt_out(given: str | Path, known: dict[str, list[str]]) -> list[str]:
    text = str(given)
    if not isinstance(given, Path) and text in known:
        return [text]
    if isinstance(given, Path) or (len(text.encode()) < 250 and Path(text).is_file()):
        if Path(text).stat().st_size > _LARGEST_FILE:
            raise InputError(f"{text} is too large for a list of ids. Give one id on each line.")
        try:
            lines = Path(text).read_text(encoding="utf-8-sig").splitlines()
        except UnicodeDecodeError:
            raise InputError(f"{text} is not UTF-8 text. Save it as UTF-8.") from None
        names = [name for line in lines if (name := line.strip().strip('"'))]
        has_heading = bool(names) and names[0] not in known and names[0].casefold() in _HEADINGS
        return names[1:] if has_heading else names
    return [name.strip() for name in text.split(",") if name.strip()]


_HEADINGS = ("dialogue_id", "dialogue", "id")
