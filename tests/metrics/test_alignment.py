from functools import partial

import pandas as pd
import pytest

from sklearn_noisyml import Votes
from sklearn_noisyml.metrics import (
    audited_score,
    denoised_f1_score,
    denoised_hamming_loss,
    vote_agreement_score,
)

VOTES = Votes(pd.Series([{"a"}, {"b"}, {"a", "b"}], index=["x", "y", "z"]))
TAGS = pd.DataFrame({"a": [1, 0, 1], "b": [0, 1, 1]}, index=["x", "y", "z"])
every_score = pytest.mark.parametrize(
    "score",
    [
        partial(audited_score, gold=TAGS.to_numpy()),
        partial(denoised_f1_score, noise_rate=0.1),
        partial(denoised_hamming_loss, noise_rate=0.1),
        vote_agreement_score,
    ],
)


@every_score
def test_rows_in_another_order_warn(score):
    with pytest.warns(UserWarning, match="index of y_pred .* another order"):
        score(VOTES, TAGS[::-1])


@every_score
@pytest.mark.parametrize("columns", [["b", "a"], ["b", "c"]])
def test_tags_in_another_order_are_refused(score, columns):
    with pytest.raises(ValueError, match="order of the tags: 'a', 'b'"):
        score(VOTES, TAGS.set_axis(columns, axis=1))
