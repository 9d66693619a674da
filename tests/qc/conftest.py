import shutil

import pytest

import annotate
import qc
from tests.study import Study


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def study(folder):
    return Study(folder)


@pytest.fixture(scope="session")
def demo_study(tmp_path_factory, examples):
    """The example dialogues after a simulated study. Copy it before changing it."""
    made = tmp_path_factory.mktemp("demo") / "workspace"
    annotate.pretag_dialogues(
        [examples / "persuasion.csv", examples / "support.csv"], workspace=made
    )
    qc.simulate(workspace=made)
    return made


@pytest.fixture
def demo(demo_study, folder):
    return shutil.copytree(demo_study, folder)


@pytest.fixture
def drafted(study):
    """One pre-tagged persuasion dialogue of three turns."""
    return study.add_dialogues("persuasion", [3])[0]
