"""What the user docs show may be added to, but never removed or changed.

That is the public names with their arguments, the commands' flags, and those keys of a result
that a doc names. After documenting one, pin it: python -m tests.test_public_surface
"""

import dataclasses
import inspect
import json
import re
import sys
import typing
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import datasets
import pandas as pd
import pytest
import typer

from tests.command_reference import commands

PINNED = Path(__file__).with_name("public_surface.json")
API = Path(__file__).parent.parent / "docs" / "python-api.md"
PACKAGES = ("annotate", "qc", "exports", "infer")

DEEP = ("annotate.corpora.reading.read_corpus", "annotate.pretag.builtin.BuiltinTagger")
BEHIND_KEYWORDS = {"model_options": "ModelOptions", "options": "RoundOptions"}
"""The class whose fields a `**` argument takes."""
LATE = {"pd": pd, "datasets": datasets, "DataFrame": pd.DataFrame, "Dataset": datasets.Dataset}
"""What the source imports for its type hints alone."""


def public_names():
    for package in map(import_module, PACKAGES):
        yield from ((f"{package.__name__}.{n}", getattr(package, n)) for n in package.__all__)


def keywords_behind(parameter):
    if typing.get_origin(parameter.annotation) is typing.Unpack:
        return typing.get_args(parameter.annotation)[0].__annotations__
    return inspect.signature(ours()[BEHIND_KEYWORDS[parameter.name]]).parameters


def of_function(function):
    """Each argument with its position, `?` if optional; then the result's attributes."""
    if isinstance(function, type) and issubclass(function, Exception):
        return []
    signature, parts = inspect.signature(function), []
    for index, each in enumerate(signature.parameters.values()):
        if each.kind == each.VAR_KEYWORD:
            parts += [f"{name}?" for name in keywords_behind(each)]
            continue
        position = f"{index}:" if each.kind == each.POSITIONAL_OR_KEYWORD else ""
        optional = "" if each.default is each.empty else "?"
        parts.append(f"{position}{each.name}{optional}")
    if isinstance(function, type):
        return parts
    return list(dict.fromkeys([*parts, *attributes(hints(function).get("return"))]))


def ours():
    """The classes of tomkit that are loaded, by name, for hints that are only strings."""
    modules = [m for n, m in list(sys.modules.items()) if n.split(".")[0] in (*PACKAGES, "schemas")]
    return {n: v for module in modules for n, v in vars(module).items() if isinstance(v, type)}


def hints(thing):
    try:
        return typing.get_type_hints(thing)
    except NameError:
        return typing.get_type_hints(
            thing, localns=LATE | ours() | vars(sys.modules[thing.__module__])
        )


def attributes(kind, within=()):
    """Such as `.fields.gwet_ac1.value`: lists and mappings are passed through."""
    for inner in typing.get_args(kind):
        yield from attributes(inner, within)
    if not isinstance(kind, type) or kind in within:
        return
    if dataclasses.is_dataclass(kind):
        found = {field.name: hints(kind)[field.name] for field in dataclasses.fields(kind)}
    else:
        found = {n: field.annotation for n, field in getattr(kind, "model_fields", {}).items()}
    for name, inner in found.items():
        if not name.startswith("_"):
            yield f".{name}"
            yield from (f".{name}{path}" for path in attributes(inner, (*within, kind)))


def of_command(name, command):
    options = [(p, flag) for p in command.params for flag in (*p.opts, *p.secondary_opts)]
    yield name, [flag if p.required else f"{flag}?" for p, flag in options]
    for word, inner in getattr(command, "commands", {}).items():
        yield from of_command(f"{name} {word}", inner)


def surface():
    found = {name: of_function(function) for name, function in public_names()}
    found |= {name: of_function(resolve_name(name)) for name in DEEP}
    for name in PACKAGES:
        found.update(of_command(name, typer.main.get_command(import_module(f"{name}.cli").app)))
    return found


def documented_words():
    """Return the words that the user docs print as code, apart from flags."""
    pages = [API.parent.parent / "README.md", *API.parent.glob("*.md")]
    text = "".join(p.read_text(encoding="utf-8") for p in pages if p.name != "architecture.md")
    code = " ".join(re.findall(r"```.*?```|`[^`]*`", text, re.DOTALL))
    return set(re.findall(r"\w+", re.sub(r"--[\w-]+", "", code)))


def is_documented(part, words):
    """Every argument and flag is. A result's key is if the docs name each step of its path."""
    return not part.startswith(".") or set(part[1:].split(".")) <= words


def test_all_that_was_released_is_still_there_and_nothing_new_is_required():
    pinned, now = json.loads(PINNED.read_text()), surface()
    assert pinned.keys() == now.keys()
    for name, line in pinned.items():
        was, parts = set(line.split()), set(now[name])
        assert was - parts - {part.removesuffix("?") for part in parts} == set(), name
        assert {part for part in parts - was if part[-1] != "?" and part[0] != "."} == set(), name


def test_no_command_has_a_hidden_flag():
    """The docs list only the flags that help shows."""
    for package in PACKAGES:
        app = typer.main.get_command(import_module(f"{package}.cli").app)
        for name, command in commands(package, app):
            assert [p.name for p in command.params if p.hidden] == [], name


def test_every_result_has_a_short_repr():
    returned = [hints(one).get("return") for _, one in public_names() if inspect.isfunction(one)]
    results = [kind for kind in returned if dataclasses.is_dataclass(kind)]
    assert len(results) > 40
    for kind in results:
        result = object.__new__(kind)
        for field in dataclasses.fields(kind):
            object.__setattr__(result, field.name, ["many words"] * 1000)
        assert len(repr(result)) < 350, kind


def test_the_docs_name_exactly_the_public_names():
    named = re.findall(rf"`((?:{'|'.join(PACKAGES)})\.\w+)`", API.read_text(encoding="utf-8"))
    assert set(named) == dict(public_names()).keys()


@pytest.mark.parametrize("package", PACKAGES)
def test_no_submodule_hides_a_public_name(package):
    folder = Path(import_module(package).__file__).parent
    assert not {path.stem for path in folder.iterdir()} & {*import_module(package).__all__}


def test_the_example_in_the_docs_runs(examples, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(examples)
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", API.read_text(encoding="utf-8"), re.DOTALL)[1], {})
    assert (tmp_path / "dataset" / "manifest.json").exists()


if __name__ == "__main__":
    pinned = {name: line.split() for name, line in json.loads(PINNED.read_text()).items()}
    # Only ever added to, so that pinning cannot hide a removal.
    words = documented_words()
    for name, parts in surface().items():
        pinned.setdefault(name, []).extend(part for part in parts if is_documented(part, words))
    lines = {name: " ".join(dict.fromkeys(parts)) for name, parts in pinned.items()}
    PINNED.write_text(json.dumps(lines, indent=1, sort_keys=True) + "\n")
