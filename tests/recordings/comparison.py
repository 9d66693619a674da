"""The differences between two recordings, one to a line."""

import difflib
import json

ABSENT = "(absent)"


def differences(old, new):
    names = {file.relative_to(top) for top in (old, new) for file in top.rglob("*.*")}
    for name in sorted(names):
        if not (old / name).exists() or not (new / name).exists():
            yield f"{name}: only in {old if (old / name).exists() else new}"
            continue
        before, after = ((top / name).read_text(encoding="utf-8") for top in (old, new))
        if name.suffix != ".json":
            lines = difflib.unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm="")
            found = [line for line in list(lines)[2:] if not line.startswith("@@")]
        elif name.parent.name == "rows":
            found = list(_of_rows(json.loads(before), json.loads(after)))
        else:
            found = list(_of_values(json.loads(before), json.loads(after), ""))
        if found:
            yield f"{name}"
            yield from (f"    {line}" for line in found)


def _of_rows(old, new):
    """A column that came or went is named once, and not at every row."""
    old_columns, new_columns = ({c for row in rows.values() for c in row} for rows in (old, new))
    for column in sorted(old_columns ^ new_columns):
        yield f"column {column}: {'gone' if column in old_columns else 'new'}"
    for key in old | new:
        if key not in old or key not in new:
            yield f"{key}: {'gone' if key in old else 'new'}"
            continue
        for column in sorted(old_columns & new_columns):
            yield from _of_values(old[key][column], new[key][column], f"{key}: {column}")


def _of_values(old, new, path):
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _of_values(old.get(key, ABSENT), new.get(key, ABSENT), f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for at, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from _of_values(before, after, f"{path}[{at}]")
    else:
        yield f"{path.removeprefix('.')}: {old!r:.300} -> {new!r:.300}"
