"""What to return in place of a function that cannot be used, so that the later ones can run."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from nbexact.assignments.reviews.arrays import SPELLINGS
from nbexact.assignments.reviews.vocabulary import Vocabulary
from nbexact.check.reviews import models
from nbexact.check.reviews.judge import Judge
from nbexact.check.reviews.stages import LOAD, SKLEARN, TRAIN, TRANSFER
from nbexact.check.reviews.values import Style, datasets
from nbexact.corpus.reviews import PARTS, TESTING, Corpus

ANY_ACCURACY = 0.625


def stand_ins(stage: str, judged: Judge, corpus: Corpus, words: Sequence[str]) -> Iterator[Any]:
    """Yield a result for the function in each form that the program may expect, likeliest first."""
    vocabulary = Vocabulary(words)
    documents = {name: vocabulary.document(text.split()) for name, text in corpus.items()}
    rows = {name: [own[place] for place in range(len(words))] for name, own in documents.items()}
    model = {function: model for model, function in TRAIN.items()}.get(stage)
    if stage == TRANSFER:
        yield rows
        yield {name: dict(zip(words, row, strict=True)) for name, row in rows.items()}
    elif stage == LOAD:
        yield from _loaded(rows)
    elif model:
        theirs = [data for data in judged.loading.data if data.is_sound]
        data = (theirs or datasets(next(_loaded(rows)), Style()))[0]
        theta = models.floats(models.estimate(model, data, judged.style))
        if "logs-as-theta" not in judged.findings[stage].mistakes:
            yield theta.tolist()
        yield np.log(theta).tolist()
    elif stage == SKLEARN:
        yield ANY_ACCURACY
    else:
        yield [[1 for name in corpus if name.startswith(TESTING)], ANY_ACCURACY]


def _loaded(rows: dict[str, list[int]]) -> Iterator[list[Any]]:
    for by_column, labels, step in product((False, True), SPELLINGS, (-1, 1)):
        parts = [[name for name in rows if name.startswith(part)][::step] for part in PARTS]
        tables = [np.array([rows[name] for name in part]) for part in parts]
        classes = [[labels["/neg/" in name] for name in part] for part in parts]
        yield [*((table.T if by_column else table).tolist() for table in tables), *classes]
