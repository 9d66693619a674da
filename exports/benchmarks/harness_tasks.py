"""Writing a benchmark's tasks for Inspect and lm-evaluation-harness, neither of which we import."""

import shutil
from pathlib import Path

import jinja2

from exports.benchmarks.question_file import ANSWER_PATTERN, KIND, QUESTIONS
from exports.folder import MANIFEST, read_manifest

_TEMPLATES = Path(__file__).parent / "harnesses"
_LM_EVAL = "lm_eval_task"


def write_tasks(folder: Path) -> None:
    """Write both tasks. They find the questions beside themselves, so the folder can be moved."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
    )
    for name in templates.list_templates(["j2"]):
        path = folder / name.removesuffix(".j2")
        path.parent.mkdir(exist_ok=True)
        text = templates.get_template(name).render(pattern=ANSWER_PATTERN, questions=QUESTIONS)
        path.write_text(text, encoding="utf-8", newline="\n")


def remove_bytecode(folder: Path) -> None:
    """Delete what Python compiled when a harness ran an earlier benchmark in this folder.

    It would count as someone's own file, over which no export is written.
    """
    if (folder / MANIFEST).is_file():
        read_manifest(folder, KIND)
        for compiled in (folder / "__pycache__", folder / _LM_EVAL / "__pycache__"):
            shutil.rmtree(compiled, ignore_errors=True)
