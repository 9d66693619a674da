import shutil

import pytest

import qc
from annotate.pretagging import pretag
from tests.annotate.studio.study import add_dialogues


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture(scope="session")
def demo_study(tmp_path_factory, examples):
    """The example dialogues after a simulated study. Copy it before changing it."""
    made = tmp_path_factory.mktemp("demo") / "workspace"
    pretag([examples / "persuasion.csv", examples / "support.csv"], workspace=made)
    qc.simulate(workspace=made)
    return made


@pytest.fixture
def demo(demo_study, folder):
    return shutil.copytree(demo_study, folder)


@pytest.fixture
def drafted(folder):
    """One pre-tagged persuasion dialogue of three turns."""
    return add_dialogues(folder, "persuasion", [3])[0]
