import numpy as np
import pytest

from nbexact.check.reviews.decode_results import Data, DataConventions
from nbexact.check.reviews.stages import StageRules
from nbexact.check.reviews.training import judge_training


@pytest.mark.parametrize("keys, is_wrong", [(["bad", "great", "UNK"], False), ([], True)])
def test_theta_may_hold_words_that_rows_which_are_dicts_leave_out(keys, is_wrong):
    data = Data(np.array([[0.0, 2, 1], [3, 0, 1]]), [1, -1], keys, by_column=False)
    theta = np.array([[1, 3, 2, 1], [4, 1, 2, 1]]) / [[7], [8]]
    finding = judge_training(
        "multinomial", data, DataConventions(), theta, StageRules(["bad", "great"], 1e-9)
    )
    assert not finding.passed and (finding.verdict == "wrong") == is_wrong
