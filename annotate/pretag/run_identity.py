"""Choosing, for each scheme, whether `pretag` continues an earlier run or starts a new one.

A run is a model, its prompts and the labels that it learned from, on whichever server. It records a
hash of those for each scheme, so that a change in one scheme starts no new run for another.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from annotate.llm.settings import BUILTIN, ModelOptions
from annotate.pretag import builtin
from annotate.pretag.model_jobs import run_name
from annotate.pretag.taggers.requests import WINDOW, derivation, request_groups
from annotate.workspace import runs
from annotate.workspace.database import Workspace
from annotate.workspace.labels import Author, AuthorDetails, authors, ensure_author
from guidelines.loader import SHARED_TEMPLATE, Guidelines
from schemas.dialogue import Example
from schemas.errors import InputError
from schemas.hashing import digest


@dataclass(frozen=True)
class Recipe:
    """The model, guidelines and examples that together decide what one `pretag` command drafts."""

    options: ModelOptions
    shots: int
    guidelines: Guidelines
    examples: Mapping[str, Sequence[Example]]
    """For each scheme, the dialogues with accepted labels that the tagger learns from."""
    window: int = WINDOW

    @cached_property
    def settings(self) -> AuthorDetails:
        """The model's name and the options that affect its drafts, as they are stored with a
        run.
        """
        model = self.options.name
        if model == BUILTIN:
            return {"model": model, "rules": builtin.VERSION}
        variant = {"variant": self.options.variant} if self.options.variant else {}
        asked_with = digest({**variant, **self.options.extra_body})
        settings: AuthorDetails = {"model": model, "shots": self.shots, "extra_body": asked_with}
        if self.window != WINDOW:
            settings["window"] = self.window
        return settings

    @cached_property
    def shared_prompts(self) -> dict[str, str]:
        """For each scheme in which fields share a request, a hash of that request's template."""
        texts = self.guidelines
        return {
            name: digest(texts.text(SHARED_TEMPLATE))
            for name, scheme in texts.schemes.items()
            if self.options.name != BUILTIN
            and len(request_groups(texts, scheme, scheme.fields)) < len(scheme.fields)
        }

    @property
    def default_name(self) -> str:
        """The name of a new run with this recipe, unless the user gives another."""
        shared = {"shared_prompts": self.shared_prompts} if self.shared_prompts else {}
        return run_name({**self.settings, "schemes": self.hashes, **shared})

    @cached_property
    def hashes(self) -> dict[str, str]:
        """For each scheme, a hash of the model, the prompts or rules, and the examples."""
        found = {}
        for name, scheme in self.guidelines.schemes.items():
            method = [scheme.rulebook, scheme.fields_text]
            if self.options.name != BUILTIN:
                derived = [f.name for f in scheme.fields if derivation(self.guidelines, scheme, f)]
                method = [self.guidelines.prompt_hash(scheme), *derived]
            found[name] = scheme_hash(self.settings, method, self.examples.get(name, ()))
        return found

    def details(self, schemes: Sequence[str]) -> AuthorDetails:
        """Return the details to store with a new run that drafts these schemes."""
        texts, examples = self.guidelines, [e for s in schemes for e in self.examples.get(s, ())]
        details: AuthorDetails = {
            **self.settings,
            "schemes": self.hashes,
            "learned_from": examples_hash(examples),
            "learned_turns": sum(len(example.track) for example in examples),
            "guideline_version": {name: texts.version(s) for name, s in texts.schemes.items()},
        }
        if self.options.name != BUILTIN:
            details["prompt_hash"] = digest([texts.prompt_hash(texts.schemes[s]) for s in schemes])
            details["window"], details["shared_prompts"] = self.window, self.shared_prompts
        return details

    def matches(self, run: Author, scheme: str) -> bool:
        """Return whether `run` drafts `scheme` with this recipe's model, prompts and examples.

        A run that was started with a request for each field matches too, and goes on that way.
        """
        if run.details.get("schemes", {}).get(scheme) != self.hashes[scheme]:
            return False
        shared = run.details.get("shared_prompts", {}).get(scheme)
        return shared in (None, self.shared_prompts.get(scheme))


def scheme_hash(settings: AuthorDetails, method: object, examples: Sequence[Example]) -> str:
    """Return the hash that identifies how a run drafts one scheme.

    `settings` name the model and its options, `method` is a JSON value that stands for the prompts
    or rules, and `examples` are the labelled dialogues that the run learns from.
    """
    return digest([settings, method, examples_hash(examples)])


def examples_hash(examples: Sequence[Example]) -> str:
    """Return a hash of labelled dialogues' ids, twin groups and labels, whatever their order."""
    ordered = sorted(examples, key=lambda example: example.dialogue.id)
    return digest([digest([e.dialogue.id, e.dialogue.group, e.track]) for e in ordered])


def check_name(name: str | None) -> None:
    """Raise InputError unless `name` is None or a valid name for a run."""
    if name is not None and not re.fullmatch(r"\w[\w.-]{0,59}", name):
        raise InputError(
            f"{name!r:.80} cannot name a run. Use up to 60 letters, digits, dots, - and _."
        )


def choose_runs(
    workspace: Workspace, recipe: Recipe, schemes: Sequence[str], name: str | None
) -> dict[str, Author]:
    """Return for each scheme the earlier run that matches the recipe, or else a new run.

    `name` is the user's name for the run. In a dry run a new run is not stored, and has the id 0.
    """
    everyone = {author.name: author for author in authors(workspace).values()}
    if name in everyone and not all(recipe.matches(everyone[name], scheme) for scheme in schemes):
        raise InputError(
            f"The name {name} is taken. A run with another model, other prompts or other labels "
            "to learn from needs another --name."
        )
    # A run that is marked so also takes on a scheme on which it was never started.
    spanning = [run for run in everyone.values() if "spans_schemes" in run.details]
    chosen = {}
    if not name:
        for scheme in schemes:
            known = [*runs.started_on(workspace, scheme), *spanning]
            if run := next((run for run in known if recipe.matches(run, scheme)), None):
                chosen[scheme] = run
    if rest := [scheme for scheme in schemes if scheme not in chosen]:
        name = name or recipe.default_name
        run = everyone.get(name) or Author(0, name, "run", "model", recipe.details(rest))
        if not run.id and not recipe.options.dry_run:
            run = ensure_author(workspace, name, "run", "model", run.details)
        chosen |= dict.fromkeys(rest, run)
    return chosen
