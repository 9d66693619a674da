"""Giving the runs of format 1 the hash for each scheme by which `pretag` continues a run.

A run of format 1 recorded one hash of both built-in schemes' prompts, and one of all the labels
that it learned from. Later runs record a hash for each scheme: see annotate/pretag/run_identity.py.
"""

from annotate.pretag.run_identity import examples_hash, scheme_hash
from annotate.workspace.database import Workspace, to_json
from annotate.workspace.labels import AuthorDetails, authors
from annotate.workspace.runs import learning_examples

_JOINT_PROMPT_HASH = "9ed756267d25"
"""The `prompt_hash` that a run of format 1 recorded when it used the built-in guidelines."""
_PROMPT_HASHES = {"persuasion": "97485c937cc6", "support": "107a145109fd"}
"""The hash of those same prompts for each scheme, as `Guidelines.prompt_hash` computes it."""


def store_run_hashes(workspace: Workspace) -> None:
    """Add a hash for each scheme to every language model's run of format 1 that can continue.

    A run can continue if it used the built-in prompts, and the accepted labels that it showed as
    examples are still the same. Any other run keeps its pre-tags, and gets no more.
    """
    for run in authors(workspace, "run").values():
        details = run.details
        if "schemes" in details or details.get("prompt_hash") != _JOINT_PROMPT_HASH:
            continue
        if "shots" not in details:  # A calibrated run copies the prompt hash of its source.
            continue
        examples = {
            scheme: learning_examples(workspace, scheme) if details["shots"] else []
            for scheme in _PROMPT_HASHES
        }
        all_examples = [example for scheme in examples for example in examples[scheme]]
        if details.get("learned_from") != examples_hash(all_examples):
            continue
        settings: AuthorDetails = {
            "model": details["model"],
            "shots": details["shots"],
            "extra_body": details["extra_body"],
        }
        hashes = {
            scheme: scheme_hash(settings, [prompt_hash], examples[scheme])
            for scheme, prompt_hash in _PROMPT_HASHES.items()
        }
        workspace.db.execute(
            "UPDATE authors SET details = ? WHERE id = ?",
            [to_json({**details, "schemes": hashes, "spans_schemes": True}), run.id],
        )
