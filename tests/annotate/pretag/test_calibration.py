import pytest

from annotate.pretag.taggers.calibration import _best
from schemas.estimates import jackknife_mean


def right(count):
    return jackknife_mean([f"d{n}" for n in range(100)], [n < count for n in range(100)])


@pytest.mark.parametrize(
    ("model", "combined", "informative", "kept"),
    [
        (81, 80, False, "model"),
        (81, 83, False, "combined"),
        (40, 83, False, "tagger"),
        (80, 80, False, "tagger"),
        (40, 83, True, "combined"),
    ],
)
def test_the_highest_is_kept_unless_the_model_shows_no_use(model, combined, informative, kept):
    scores = {"tagger": right(80), "model": right(model), "combined": right(combined)}
    assert _best(scores, informative) == kept
