"""What to return in place of a function that cannot be used, so that the later ones can run."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from nbexact.assignment.reviews.arrays import SPELLINGS
from nbexact.cases.reviews import PARTS, TESTING
from nbexact.check.reviews import training
from nbexact.check.reviews.decode_results import DataConventions, datasets
from nbexact.check.reviews.exam import Exam
from nbexact.check.reviews.judge import Judge
from nbexact.check.reviews.mistakes import LOGS
from nbexact.check.reviews.stages import LOAD, SKLEARN, TRAIN, TRANSFER
from nbexact.check.reviews.trace import StandIn

ANY_ACCURACY = 0.3125


def stand_ins(stage: str, judged: Judge, exam: Exam) -> Iterator[StandIn]:
    """Yield a result for the function in each form that the program may expect, likeliest first."""
    model = {function: model for model, function in TRAIN.items()}.get(stage)
    if stage == TRANSFER:
        words, rows = exam.rules.dictionary, exam.counts
        yield StandIn(rows, as_arrays=False)
        as_dicts = {name: dict(zip(words, rows[name], strict=True)) for name in rows}
        yield StandIn(as_dicts, as_arrays=False)
        yield StandIn(rows)
    elif stage == LOAD:
        yield from map(StandIn, _loaded(exam))
        yield StandIn(next(_loaded(exam)), as_arrays=False)
    elif model:
        theirs = [data for data in judged.loading.data if data.is_sound]
        data = (theirs or datasets(next(_loaded(exam)), DataConventions()))[0]
        theta = training.floats(training.estimate(model, data, judged.conventions))
        if LOGS not in judged.findings[stage].mistakes:
            yield StandIn(theta.tolist())
        yield StandIn(np.log(theta).tolist())
        words = data.keys or judged.conventions.words_for(theta.shape[1])
        yield StandIn([dict(zip(words, own, strict=True)) for own in theta.tolist()])
    elif stage == SKLEARN:
        yield StandIn(ANY_ACCURACY)
    else:
        yield StandIn([[1 for name in exam.corpus if name.startswith(TESTING)], ANY_ACCURACY])


def _loaded(exam: Exam) -> Iterator[list[Any]]:
    """Yield Xtrain, Xtest, ytrain and ytest in each usual layout, spelling and order."""
    rows = exam.counts
    for by_column, (pos, neg), backwards in product((False, True), SPELLINGS, (True, False)):
        tables, labels = [], []
        for part in PARTS:
            names = [name for name in rows if name.startswith(part)]
            if backwards:
                names.reverse()
            table = np.array([rows[name] for name in names])
            tables.append((table.T if by_column else table).tolist())
            labels.append([neg if "/neg/" in name else pos for name in names])
        yield [*tables, *labels]
