"""The examples in the public functions' docstrings run as they are written."""

import doctest
from importlib import import_module

import pytest

from annotate.corpora.reading import read_corpus

PUBLIC = {
    f"{package}.{name}": getattr(module, name)
    for package in ("annotate", "qc", "exports", "infer")
    for module in [import_module(package)]
    for name in module.__all__
}
PUBLIC["annotate.corpora.reading.read_corpus"] = read_corpus
WITH_EXAMPLES = [name for name, thing in PUBLIC.items() if ">>>" in (thing.__doc__ or "")]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_example_runs(name, examples, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(examples)
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert (result.failed, result.attempted > 0) == (0, True)
