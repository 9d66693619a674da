import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.llama_cpp", "tests.scripted_server", "tests.studio_fixtures"]

ROOT = Path(__file__).parent.parent

# A background job inherits an ignored Ctrl+C, and would pass that on to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora, which are not part of the project."""
    folder = Path(os.environ.get("TOMKIT_CORPORA", ROOT.parent / "shared" / "corpora"))
    if not (folder / "ToM_BPD.json").exists():
        pytest.skip(f"the real corpora are not in {folder}; set TOMKIT_CORPORA to their folder")
    return folder


@pytest.fixture(scope="session")
def examples():
    """The folder of model-written example dialogues."""
    return ROOT / "examples"


@pytest.fixture(autouse=True)
def no_outside_services(monkeypatch):
    """A developer's own keys and servers never reach a test."""
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "TOMKIT_GUIDELINES"):
        monkeypatch.delenv(name, raising=False)
    for name in ("LABEL_STUDIO_URL", "LABEL_STUDIO_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session", autouse=True)
def receipts_in_a_temporary_folder(tmp_path_factory):
    """The receipts of the tests' outputs stay out of the developer's own state folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield
