"""Score the built-in tagger on Molweni's links: `python -m benchmarks.tagger_links`.

It is a five-fold cross-validation by dialogue on the development file. F1 is over all links.
"""

from collections.abc import Callable, Hashable, Sequence

from annotate.corpora.column_names import Naming
from annotate.corpora.reading import read_corpus
from annotate.pretag.builtin import BuiltinTagger
from benchmarks.measuring import corpora_folder
from benchmarks.tagger import EXAMPLES
from guidelines.folder import read_folder
from schemas.links import Pointer

Links = Sequence[Sequence[Pointer]]


def f1(drafted: Links, gold: Links, key: Callable[[Pointer], Hashable]) -> float:
    pairs = [({*map(key, a)}, {*map(key, b)}) for a, b in zip(drafted, gold, strict=True)]
    return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def main() -> None:
    scheme = read_folder(EXAMPLES / "molweni").scheme
    naming = Naming({}, {}, scheme.name, {scheme.name: scheme})
    corpus = read_corpus(corpora_folder() / "molweni" / "dev.json", naming=naming)
    examples = corpus.examples
    tagged = BuiltinTagger(examples, [scheme]).tag([one.dialogue for one in examples])
    drafts = [draft for own in tagged for draft in own]
    gold = [
        one.track[d.turn]["links"] for one, own in zip(examples, tagged, strict=True) for d in own
    ]
    before: Links = [
        [{"turn": draft.turn - 1, "type": "Comment", "quote": None}] if draft.turn > 1 else []
        for draft in drafts
    ]
    print(f"{len(examples)} dialogues, {len(drafts):,} messages")
    for name, drafted in (
        ("built-in tagger", [draft.values["links"] for draft in drafts]),
        ("a Comment on the message before", before),
    ):
        targets = f1(drafted, gold, lambda link: link["turn"])
        typed = f1(drafted, gold, lambda link: (link["turn"], link["type"]))
        print(f"{name}: F1 {targets:.3f} on targets, {typed:.3f} with types")


if __name__ == "__main__":
    main()
