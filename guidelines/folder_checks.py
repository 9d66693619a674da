"""Checking a scheme's folder before a workspace takes it."""

from guidelines.dimensions import load_dimensions
from guidelines.exams import load_exam
from guidelines.folder import DECLARATION, SchemeFolder, default_folders
from guidelines.loader import Guidelines
from guidelines.questions import load_wordings
from guidelines.rubric import load_rubric
from schemas.errors import InputError


def check_folder(folder: SchemeFolder) -> list[str]:
    """Check a scheme's folder, raising InputError for a fault, and return a list of warnings."""
    scheme, guidelines = folder.scheme, Guidelines(schemes=[folder])
    guidelines.definitions(scheme)
    if extra := guidelines.warnings(scheme):
        raise InputError(extra[0])
    for field in scheme.fields:
        if "tutorial.md" in folder.files and (field.definition or any(field.definitions.values())):
            raise InputError(
                f"{folder.place / DECLARATION}: fields.{field.name}: it has definitions here and "
                "in tutorial.md, and people and prompts must read the same. Keep them in one."
            )
    load_rubric(guidelines, scheme)
    load_wordings(guidelines, scheme)
    if "comparison.toml" in folder.files:
        load_dimensions(guidelines, scheme)
    return [*_unused_prompts(folder, guidelines), *_unusable_exams(folder, guidelines)]


def _unused_prompts(folder: SchemeFolder, guidelines: Guidelines) -> list[str]:
    """Return a warning for each prompt that nothing uses. Raise InputError for a missing
    include.
    """
    scheme = folder.scheme
    prompts = [name for name in folder.files if name.startswith("prompts/")]
    used = {f"prompts/{field.name}.j2" for field in scheme.fields}
    used |= {name for built_in in default_folders().values() for name in built_in.files}
    for name in prompts:
        for included in guidelines.includes(f"{scheme.name}/{name}"):
            if not guidelines.has(included):
                raise InputError(
                    f"{folder.place / name}: there is no {included}. Correct the name."
                )
            used.add(included.removeprefix(f"{scheme.name}/"))
    return [
        f"{folder.place / name} is named after no field, so nothing uses it."
        for name in prompts
        if name not in used
    ]


def _unusable_exams(folder: SchemeFolder, guidelines: Guidelines) -> list[str]:
    """Return a warning for each exam file that cannot be loaded.

    It is no error, since one new field would otherwise have to wait for every question's answer.
    """
    warnings = []
    for name in folder.files:
        if name.startswith("exam_"):
            try:
                load_exam(guidelines, folder.scheme, name[len("exam_") : -len(".jsonl")])
            except InputError as error:
                warnings.append(f"{error} Until then, use `annotate push exam --form accepted`.")
    return warnings
