import functools

import pytest

from annotate.importing import import_files
from exports.dataset import export_dataset
from exports.experience import export_experience
from infer import ModelAccess
from infer.persuasion import retrieval
from tests.infer.persuasion import scripted


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """A folder with `dataset`, `base` and the corpus files that they were made from."""
    folder = tmp_path_factory.mktemp("exported")
    workspace = folder / "workspace"
    for split, topics in {"train": scripted.TRAIN, "test": scripted.TEST}.items():
        file = scripted.write_corpus(folder / f"{split}.json", topics)
        import_files([file], workspace=workspace, split=split)
    export_dataset(folder / "dataset", workspace=workspace)
    export_experience(folder / "base", workspace=workspace)
    export_experience(folder / "test-base", workspace=workspace, split="test")
    return folder


@pytest.fixture(scope="session")
def load_minilm_once():
    pytest.importorskip("sentence_transformers")
    return functools.cache(retrieval.load_embedder)


@pytest.fixture
def access(server, tmp_path, load_minilm_once, monkeypatch):
    monkeypatch.setattr(retrieval, "load_embedder", load_minilm_once)
    server.script = scripted.model
    return ModelAccess(tmp_path / "runs", server.url)
