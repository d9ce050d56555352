"""The stages of the assignment: its functions, and running the whole program."""

from collections.abc import Sequence
from typing import NamedTuple

RUN, TRANSFER, LOAD, SKLEARN = "run", "transfer", "loadData", "sklearn"
TRAIN = {"multinomial": "naiveBayesMulFeature_train", "bernoulli": "naiveBayesBernFeature_train"}
TEST = {"multinomial": "naiveBayesMulFeature_test", "bernoulli": "naiveBayesBernFeature_test"}
SOURCES = {
    TRANSFER: (),
    LOAD: (TRANSFER,),
    TRAIN["multinomial"]: (TRANSFER, LOAD),
    TEST["multinomial"]: (TRANSFER, LOAD, TRAIN["multinomial"]),
    TRAIN["bernoulli"]: (TRANSFER, LOAD),
    TEST["bernoulli"]: (TRANSFER, LOAD, TRAIN["bernoulli"]),
    SKLEARN: (TRANSFER, LOAD),
}
"""For each function, the earlier ones whose results it works on."""
STAGES = (RUN, *SOURCES)


class StageRules(NamedTuple):
    """What the rubric asks of the stages."""

    dictionary: Sequence[str]
    tolerance: float
    """The relative error allowed in θ."""
    names_dictionary: bool = False
    """Whether the dictionary replaces the handout's, so that another fixed list will not do."""
