import pytest

from annotate.importer.command import import_files
from exports.dataset import export_dataset
from exports.experience import export_experience
from tests.infer.persuasion import scripted
from tests.infer.support import parts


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
def dataset(tmp_path_factory):
    return parts.exported(tmp_path_factory.mktemp("dataset"), parts.support_rows())
