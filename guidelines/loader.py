"""Finding the guidelines: a user's own file where there is one, else the built-in one."""

from dataclasses import asdict
from pathlib import Path

import jinja2
import jinja2.meta
from jinja2.sandbox import SandboxedEnvironment

from guidelines.definitions import Definition, parse_definitions
from schemas.errors import InputError
from schemas.hashing import digest
from schemas.registry import SCHEMES
from schemas.scheme import Scheme

BUILT_IN = Path(__file__).parent
_SUFFIXES = {".md", ".j2", ".toml", ".jsonl"}


class Guidelines:
    """The guidelines in force. Files are named by their path, such as `support/tutorial.md`."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self._files = _files(BUILT_IN)
        if folder is not None:
            own = _files(Path(folder))
            if not own.keys() & self._files.keys():
                raise InputError(
                    f"{folder} replaces no guideline file. Lay it out like {BUILT_IN}, for "
                    "instance with persuasion/tutorial.md or support/prompts/belief.j2."
                )
            self._files |= own
        self._definitions: dict[str, dict[str, Definition]] = {}
        self._templates = SandboxedEnvironment(
            loader=jinja2.FunctionLoader(lambda n: self.text(n) if n in self._files else None),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )

    def path(self, name: str) -> Path:
        return self._files[name]

    def text(self, name: str) -> str:
        try:
            return self.path(name).read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{self.path(name)} is not UTF-8 text. Save it as UTF-8.") from None

    def tutorial(self, scheme: Scheme) -> str:
        """Markdown."""
        return self.text(f"{scheme.name}/tutorial.md")

    def definitions(self, scheme: Scheme) -> dict[str, Definition]:
        """By field name."""
        if scheme.name not in self._definitions:
            file = str(self.path(f"{scheme.name}/tutorial.md"))
            self._definitions[scheme.name] = parse_definitions(self.tutorial(scheme), scheme, file)
        return self._definitions[scheme.name]

    def version(self, scheme: Scheme) -> str:
        """A hash of the tutorial, recorded with every label made under it."""
        return digest(self.tutorial(scheme))

    def prompt_hash(self) -> str:
        """A hash of all that shapes the pre-tagging prompts: their templates and definitions."""
        waiting = [_template(s, field.name) for s in SCHEMES.values() for field in s.fields]
        sources: dict[str, str] = {}
        while waiting:
            name = waiting.pop()
            if name not in sources and name in self._files:
                sources[name] = self.text(name)
                try:
                    tree = self._templates.parse(sources[name])
                except jinja2.TemplateSyntaxError as error:
                    where = f"{self.path(name)}, line {error.lineno}"
                    raise InputError(f"{where}: {error.message}. Mend the template.") from None
                waiting += filter(None, jinja2.meta.find_referenced_templates(tree))
        defined = [asdict(d) for s in SCHEMES.values() for d in self.definitions(s).values()]
        return digest([sources, defined])

    def prompt(self, scheme: Scheme, name: str, /, **context: object) -> tuple[str, str]:
        """The `system` and `user` texts that the template `SCHEME/prompts/NAME.j2` sets.

        The context is only ever inserted, so template syntax in a dialogue stays text.
        """
        file = _template(scheme, name)
        try:
            template = self._templates.get_template(file)
            made = vars(template.make_module({"definitions": self.definitions(scheme), **context}))
        except (jinja2.TemplateError, TypeError, KeyError) as error:
            raise InputError(f"{self.path(file)}: {error}. Mend the template.") from None
        if not {"system", "user"} <= made.keys():
            raise InputError(f"{self.path(file)} must set both `system` and `user`.")
        return str(made["system"]).strip(), str(made["user"]).strip()


def _template(scheme: Scheme, name: str) -> str:
    return f"{scheme.name}/prompts/{name}.j2"


def _files(folder: Path) -> dict[str, Path]:
    found = (path for pattern in ("*", "*/*", "*/prompts/*") for path in folder.glob(pattern))
    return {p.relative_to(folder).as_posix(): p for p in found if p.suffix in _SUFFIXES}
