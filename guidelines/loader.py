"""The guidelines in force: each scheme's folder, and over them a user's `--guidelines` folder."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import jinja2
import jinja2.meta
from jinja2.sandbox import SandboxedEnvironment

from guidelines.definitions import (
    Definition,
    declared_definitions,
    parse_definitions,
    undeclared,
    write_tutorial,
)
from guidelines.folder import (
    BUILT_IN,
    DECLARATION,
    SchemeFolder,
    default_folders,
    find_files,
    read_text,
)
from schemas.errors import InputError
from schemas.fields import Field
from schemas.hashing import digest
from schemas.scheme import Scheme

SHARED_TEMPLATE = "prompts/shared.j2"
"""The template of a request that asks for several fields at once."""
ADDITIONS_TEMPLATE = "prompts/additions.j2"
"""The template of what keys such as `carries` and `per` add to a field's prompt."""


class Guidelines:
    """The tutorials, definitions, exams and prompt templates of all the schemes in use.

    Files are named by scheme and path, such as `support/tutorial.md`. `schemes` are a workspace's
    own, and the built-in ones stand in for those that it lacks. Files in `folder` replace both.
    """

    def __init__(
        self, folder: str | Path | None = None, schemes: Iterable[SchemeFolder] = ()
    ) -> None:
        self._paths = find_files(BUILT_IN, ("*", "prompts/*"))
        self._texts: dict[str, str] = {}
        folders = default_folders() | {one.scheme.name: one for one in schemes}
        self.schemes = {name: one.scheme for name, one in folders.items()}
        for name, one in folders.items():
            self._paths |= {f"{name}/{file}": one.place / file for file in one.files}
            self._texts |= {f"{name}/{file}": text for file, text in one.files.items()}
        if folder is not None:
            self._lay_over(Path(folder))
        self._definitions: dict[str, dict[str, Definition]] = {}
        self._templates = SandboxedEnvironment(
            loader=jinja2.FunctionLoader(lambda name: self.text(name) if self.has(name) else None),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )

    def _lay_over(self, folder: Path) -> None:
        """Let the files in a user's `--guidelines` folder replace those of the same names."""
        own = find_files(folder, ("*", "*/*", "*/prompts/*"))
        if not any(self.has(n) or n.partition("/")[0] in self.schemes for n in own):
            raise InputError(
                f"{folder} replaces no guideline file. Lay it out like {BUILT_IN}, for instance "
                "with persuasion/tutorial.md. For a scheme's folder, use `annotate scheme add`."
            )
        for name, path in own.items():
            if path.name == DECLARATION and self.has(name) and read_text(path) != self.text(name):
                raise InputError(
                    f"--guidelines cannot change what is labelled, and {path} differs from the "
                    f"scheme in force. Run `annotate scheme add {path.parent}`, or take it out."
                )
            self._texts.pop(name, None)
        self._paths |= own

    def has(self, name: str) -> bool:
        return name in self._paths

    def path(self, name: str) -> Path:
        """Return the path of a guideline file, to show in messages, or raise KeyError if there is
        none.
        """
        return self._paths[name]

    def text(self, name: str) -> str:
        if name not in self._texts:
            self._texts[name] = read_text(self.path(name))
        return self._texts[name]

    def tutorial(self, scheme: Scheme) -> str:
        """Return a scheme's tutorial in Markdown: its own, or one generated from its
        declaration.
        """
        name = f"{scheme.name}/tutorial.md"
        return self.text(name) if self.has(name) else write_tutorial(scheme)

    def definitions(self, scheme: Scheme) -> dict[str, Definition]:
        """Return the definition of each of a scheme's fields, by the field's name."""
        name = f"{scheme.name}/tutorial.md"
        if scheme.name not in self._definitions:
            self._definitions[scheme.name] = (
                parse_definitions(self.text(name), scheme, str(self.path(name)))
                if self.has(name)
                else declared_definitions(scheme)
            )
        return self._definitions[scheme.name]

    def warnings(self, scheme: Scheme) -> list[str]:
        """Return a warning for each field or option that the tutorial defines but the scheme
        lacks.
        """
        return [
            f"{self.path(f'{scheme.name}/tutorial.md')} defines {heading}, which the scheme does "
            "not declare, so nobody can choose it. Declare it in scheme.toml, or take it out."
            for heading in undeclared(self.definitions(scheme), scheme)
        ]

    def version(self, scheme: Scheme) -> str:
        """Return a hash of a scheme's tutorial, which is recorded with every label made under
        it.
        """
        return digest(self.tutorial(scheme))

    def template_for(self, scheme: Scheme, field: Field) -> str:
        """Return the name of a field's prompt template: the scheme's own, or the default for its
        kind.
        """
        own = f"{scheme.name}/prompts/{field.name}.j2"
        return own if self.has(own) else f"prompts/{type(field).__name__.lower()}.j2"

    def has_default_prompt(self, scheme: Scheme, field: Field) -> bool:
        """Tell whether a field is asked for with the built-in template of its kind."""
        name = self.template_for(scheme, field)
        return name.startswith("prompts/") and self.path(name) == BUILT_IN / name

    def prompt_hash(self, scheme: Scheme) -> str:
        """Return a hash of the templates, definitions and fields that make a scheme's pre-tagging
        prompts.
        """
        waiting = [self.template_for(scheme, field) for field in scheme.fields]
        waiting += [ADDITIONS_TEMPLATE for field in scheme.fields if field.later_keys]
        sources: dict[str, str] = {}
        while waiting:
            name = waiting.pop()
            if name not in sources and self.has(name):
                sources[name] = self.text(name)
                waiting += self.includes(name)
        defined = [asdict(definition) for definition in self.definitions(scheme).values()]
        return digest([sources, defined, [repr(f) + f.later_keys for f in scheme.fields]])

    def includes(self, template: str) -> list[str]:
        """Return the names of the templates that this one includes. Bad syntax raises
        InputError.
        """
        try:
            tree = self._templates.parse(self.text(template))
        except jinja2.TemplateSyntaxError as error:
            where = f"{self.path(template)}, line {error.lineno}"
            raise InputError(f"{where}: {error.message}. Correct the template.") from None
        return list(filter(None, jinja2.meta.find_referenced_templates(tree)))

    def prompt(self, scheme: Scheme, name: str, /, **context: object) -> tuple[str, str]:
        """Render the template `SCHEME/prompts/NAME.j2`, and return its system and user messages.

        The context is only ever inserted, so template syntax in a dialogue stays text.
        """
        file = f"{scheme.name}/prompts/{name}.j2"
        if field := next((field for field in scheme.fields if field.name == name), None):
            file = self.template_for(scheme, field)
        if not self.has(file):
            raise InputError(f"The scheme {scheme.name} has no prompts/{name}.j2. Add one.")
        return self.render(scheme, file, **context)

    def render(self, scheme: Scheme, file: str, /, **context: object) -> tuple[str, str]:
        """Render a template by its full name, and return its system and user messages."""
        context = {"definitions": self.definitions(scheme), **context}
        try:
            made = vars(self._templates.get_template(file).make_module(context))
        except RecursionError:
            raise InputError(f"{self.path(file)} includes itself. Correct the template.") from None
        except InputError:
            raise
        except Exception as error:  # noqa: BLE001  A template can raise whatever Python can.
            raise InputError(f"{self.path(file)}: {error}. Correct the template.") from None
        if not {"system", "user"} <= made.keys():
            raise InputError(f"{self.path(file)} must set both `system` and `user`.")
        return str(made["system"]).strip(), str(made["user"]).strip()
