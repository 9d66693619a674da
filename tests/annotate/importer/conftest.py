from pathlib import Path

import pytest

from annotate.importer.command import import_files
from annotate.study.schemes import add_scheme

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def w(tmp_path):
    return tmp_path / "w"


@pytest.fixture
def take(tmp_path, w):
    """Import a file that holds this text."""

    def take(text, name="own.csv", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return import_files(tmp_path / name, workspace=w, **options)

    return take


@pytest.fixture
def declare(tmp_path, w):
    def declare(name, roles, fields='[fields.move]\nkind = "choices"\noptions = ["ask", "tell"]'):
        (tmp_path / name).mkdir(exist_ok=True)
        text = f'name = "{name}"\nunit = "message"\nroles = {roles}\n{fields}'
        (tmp_path / name / "scheme.toml").write_text(text)
        add_scheme(tmp_path / name, workspace=w)

    return declare


@pytest.fixture
def tutoring(w):
    add_scheme(EXAMPLES / "tutoring", workspace=w)
