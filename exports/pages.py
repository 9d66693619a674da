"""Writing an export's README.md from a template, with the YAML header that the Hub reads."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import yaml

from annotate.output.files import checksum
from annotate.output.phrases import counted
from exports.card_definitions import published_definitions
from exports.markdown import as_block, as_code, as_paragraphs, as_text, with_code
from exports.result import REASONS
from schemas.hashing import digest


def configuration(folder: Path, name: str, files: Mapping[str, str]) -> dict[str, Any]:
    """Return the README header's entry for one configuration, given its files' paths by split.

    `datasets` keys its cache by a folder's name and its configurations, and not by the files. With
    their hash in the description, other rows never come from the cache (its issue 2956).
    """
    content = digest([checksum(folder / path) for path in files.values()], 32)
    paths = [{"split": split, "path": path} for split, path in files.items()]
    return {"config_name": name, "description": f"Content {content}", "data_files": paths}


def write_page(folder: Path, template: str, head: Mapping[str, Any], **facts: object) -> None:
    """Write README.md. The template's values are shown as text, unless a filter formats them."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "cards"),
        undefined=jinja2.StrictUndefined,
        finalize=as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        block=as_block, code=as_code, paragraphs=as_paragraphs, with_code=with_code
    )
    templates.globals["definitions_of"] = partial(published_definitions, folder)
    page = templates.get_template(f"{template}.md.j2")
    body = re.sub(r"\n{3,}", "\n\n", page.render(reasons=REASONS, counted=counted, **facts))
    text = f"---\n{yaml.safe_dump(dict(head), sort_keys=False)}---\n\n{body.strip()}\n"
    (folder / "README.md").write_text(text, encoding="utf-8", newline="\n")
