"""The public functions and the commands' flags may be added to, never removed or changed.

After adding one, pin it: python -m tests.test_public_surface
"""

import dataclasses
import inspect
import json
import re
import typing
from importlib import import_module
from pathlib import Path

import pytest
import typer

PINNED = Path(__file__).with_name("public_surface.json")
API = Path(__file__).parent.parent / "docs" / "python-api.md"
PACKAGES = ("annotate", "qc", "exports", "infer")


def public_names():
    for package in map(import_module, PACKAGES):
        yield from ((f"{package.__name__}.{n}", getattr(package, n)) for n in package.__all__)


def of_function(function):
    """Each argument with its position, `?` if optional; then the result's attributes."""
    if isinstance(function, type) and issubclass(function, Exception):
        return []
    signature, parts = inspect.signature(function), []
    for at, each in enumerate(signature.parameters.values()):
        position = f"{at}:" * (each.kind == each.POSITIONAL_OR_KEYWORD)
        optional = each.default is not each.empty or each.kind == each.VAR_KEYWORD
        parts.append(f"{position}{each.name}{'?' * optional}")
    for result in typing.get_args(signature.return_annotation) or [signature.return_annotation]:
        if dataclasses.is_dataclass(result):
            parts += [f".{field.name}" for field in dataclasses.fields(result)]
    return parts


def of_command(name, command):
    options = [(p, flag) for p in command.params for flag in (*p.opts, *p.secondary_opts)]
    yield name, [flag + "?" * (not p.required) for p, flag in options]
    for word, inner in getattr(command, "commands", {}).items():
        yield from of_command(f"{name} {word}", inner)


def surface():
    found = {name: of_function(function) for name, function in public_names()}
    for name in PACKAGES:
        found.update(of_command(name, typer.main.get_command(import_module(f"{name}.cli").app)))
    return found


def test_all_that_was_released_is_still_there_and_nothing_new_is_required():
    pinned, now = json.loads(PINNED.read_text()), surface()
    assert pinned.keys() == now.keys()
    for name, line in pinned.items():
        was, parts = set(line.split()), set(now[name])
        assert was - parts - {part.removesuffix("?") for part in parts} == set(), name
        assert {part for part in parts - was if part[-1] != "?" and part[0] != "."} == set(), name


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
    lines = {name: " ".join(parts) for name, parts in surface().items()}
    PINNED.write_text(json.dumps(lines, indent=1, sort_keys=True) + "\n")
