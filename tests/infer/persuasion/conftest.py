import functools

import pytest

from infer import ModelAccess
from infer.persuasion import retrieval
from tests.infer.persuasion import scripted


@pytest.fixture(scope="session")
def load_minilm_once():
    pytest.importorskip("sentence_transformers")
    return functools.cache(retrieval.load_embedder)


@pytest.fixture
def access(server, tmp_path, load_minilm_once, monkeypatch):
    monkeypatch.setattr(retrieval, "load_embedder", load_minilm_once)
    server.script = scripted.model
    return ModelAccess(tmp_path / "runs", server.url)
