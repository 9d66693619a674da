import numpy as np
import pytest

from infer import Settings
from infer.persuasion.classifier import Classifier
from infer.persuasion.experience_base import fold_of_experience, load_base
from infer.persuasion.retrieval import Embedder, Index


@pytest.mark.parametrize("seed", range(3))
def test_the_search_agrees_with_sorting_and_leaves_the_fold_out(exported, seed):
    experiences = load_base(exported / "base").experiences
    folds = [fold_of_experience(experience) for experience in experiences]
    keys, beliefs = np.random.default_rng(seed).normal(size=(2, len(folds), 8)).astype("f4")
    index = Index(experiences, folds, keys, beliefs)
    asked = np.arange(130) % (len(folds) - 1)  # More than are searched together.
    results = index.for_strategy(keys[asked], beliefs[asked + 1], 10, [folds[n] for n in asked])
    for n, found in zip(asked, results, strict=True):
        order = np.argsort(-(keys @ keys[n] + beliefs @ beliefs[n + 1]))
        usable = [experiences[at] for at in order if folds[at] != folds[n]]
        (alone,) = index.for_strategy(keys[[n]], beliefs[[n + 1]], 10, [folds[n]])
        for each in (found, alone):
            assert [e for e, _ in each] == [e for e in usable if e.next_strategy][:10]


def test_a_turn_of_the_base_is_classified_without_its_own_fold(exported):
    base, changed = load_base(exported / "base"), load_base(exported / "base")
    fold = base.situations[0].fold
    for at, experience in enumerate(base.everything):
        if fold_of_experience(experience) == fold:
            changed.everything[at] = experience.model_copy(update={"desire": -1})
    own = [situation for situation in base.situations if situation.fold == fold]
    other = [situation for situation in base.situations if situation.fold != fold]
    first, second = Classifier(base, "desire"), Classifier(changed, "desire")
    assert first.shares(own) == second.shares(own)
    assert first.shares(other) != second.shares(other)


def test_a_base_of_one_dialogue_gives_frequencies(exported):
    base = load_base(exported / "base")
    (shares,) = Classifier(base.sample(1), "desire").shares(base.sample(2).situations[:1])
    assert sum(shares.values()) == pytest.approx(1)


def test_the_base_is_embedded_once(access):
    vectors = Embedder(Settings.embedder, access.run_dir).embed_once(["one", "two"])
    later = Embedder(Settings.embedder, access.run_dir)
    later.model = None
    assert (later.embed_once(["one", "two"]) == vectors).all()


def test_a_query_has_the_same_vector_whether_the_base_was_embedded_or_read_back(access):
    base = ["No.", *(" ".join(["It costs too much."] * n) for n in range(1, 8))]
    first, later = (Embedder(Settings.embedder, access.run_dir) for _ in range(2))
    for embedder in (first, later):
        embedder.embed_once(base)
    assert (first.embed(base[:1]) == later.embed(base[:1])).all()
