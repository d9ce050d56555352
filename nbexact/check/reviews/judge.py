"""Judge one run of a program, stage by stage. A stage that was not reached gets no finding."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nbexact.check.reviews import models
from nbexact.check.reviews.findings import PASSED, RUN, SKLEARN, TEST, TRAIN, Example, Finding
from nbexact.check.reviews.loading import Loading
from nbexact.check.reviews.models import Names
from nbexact.check.reviews.trace import Call, Trace
from nbexact.check.reviews.values import (
    NUMBER,
    Array,
    Data,
    Style,
    datasets,
    flat,
    scalars,
    shows,
    unreadable,
    vectors,
)
from nbexact.corpus.reviews import Corpus

SWAPPED, REUSED = "thetas-swapped", "multinomial-theta-reused"
NO_DATA = Finding("skipped", "No matrix with its labels was found among its arguments.")
OTHER_DATA = "It was given other data than loadData's {}."


class Standard(NamedTuple):
    dictionary: Sequence[str]
    tolerance: float
    """The relative error allowed in θ."""


class Judge:
    def __init__(
        self, trace: Trace, loading: Loading, style: Style, standard: Standard, source: str
    ):
        self.trace, self.loading, self.source = trace, loading, source
        self.tolerance = standard.tolerance
        self.findings, words = loading.judge(style)
        by_column = any(data.by_column for data in loading.data)
        self.style = style if style.words else Style(words, style.positive, by_column)
        self.calls = {s: loading.main_call(s) for s in (*TRAIN.values(), *TEST.values(), SKLEARN)}
        self.trained: dict[str, Array] = {}
        """The θ that each training function returned."""
        for stages, method in ((TRAIN, self._training), (TEST, self._testing)):
            for model, stage in stages.items():
                if (call := self.calls[stage]) and (call.failure or call.returned):
                    data = datasets(call.arguments, self.style)
                    finding = call.failure or (method(model, call, data[0]) if data else NO_DATA)
                    self.findings[stage] = finding
        self.findings[SKLEARN] = self._sklearn()
        self.findings[RUN] = self._run()

    def _is_loaded(self, data: Data, part: int, model: str = "multinomial") -> bool:
        """Whether these are loadData's reviews. Bernoulli needs only to know what is present."""

        def rows(data: Data) -> Counter[tuple[bool, bytes]]:
            table = data.counts > 0 if model == "bernoulli" else data.counts
            return Counter(
                zip(data.is_positive(self.style), map(np.ndarray.tobytes, table), strict=True)
            )

        if not self.loading.data:
            return True
        loaded = self.loading.data[part]
        if loaded.counts.shape[1] != data.counts.shape[1] or loaded.keys != data.keys:
            return len(loaded.labels) == len(data.labels)
        return rows(loaded) == rows(data)

    def _training(self, model: str, call: Call, data: Data) -> Finding:
        found = vectors(
            call.result if isinstance(call.result, list | dict) else [], data, self.style
        )
        if len(found) < 2 or len(found[0]) != len(found[1]):
            finding = unreadable(call.result, "two vectors of one length")
            return finding._replace(verdict="bad-format") if found else finding
        self.trained[model] = theta = np.array(found[:2])
        if not (data.counts >= 0).all() or np.isinf(data.counts).any() or len({*data.labels}) < 2:
            return Finding("skipped", "It was not given counts for two classes.")
        finding = models.judge_training(model, data, self.style, theta, self.tolerance)
        if finding.verdict == "passed" and not self._is_loaded(data, 0, model):
            return Finding("wrong", OTHER_DATA.format("Xtrain and ytrain"))
        return finding

    def _wiring(self, model: str, theta: Array) -> tuple[Array, Names | None]:
        """Return the probabilities that a test function got, and how they are not its model's."""
        sources: list[tuple[Names | None, Array]] = []
        for trainer in sorted(self.trained, key=model.__ne__):
            for own in models.readings(self.trained[trainer]):
                if trainer == model:
                    sources += [((), own), ((SWAPPED,), own[::-1])]
                else:
                    sources.append(((REUSED,) if model == "bernoulli" else None, own))
        for names, source in sources:
            for reading in models.readings(theta):
                if models.near(reading, source, self.tolerance):
                    return reading, names
        return models.readings(theta)[0], None if model in self.trained else ()

    def _testing(self, model: str, call: Call, data: Data) -> Finding:
        parts = [*call.result.values()] if isinstance(call.result, dict) else call.result
        lists = (
            [items for part in parts for items in [flat(part)] if items]
            if isinstance(parts, list)
            else []
        )
        predictions, reported = max(lists, key=len, default=[]), scalars(parts)
        if len(predictions) < 2 or not reported:
            finding = unreadable(call.result, "the predictions and the accuracy")
            return finding._replace(verdict="bad-format")
        if len(predictions) != len(data.labels):
            detail = f"It made {len(predictions)} predictions for {len(data.labels)} reviews."
            return Finding("wrong", detail)
        found = vectors(call.arguments, data, self.style)
        if len(found) < 2 or len(found[0]) != len(found[1]) or not (data.counts >= 0).all():
            return Finding("skipped", "Counts and two thetas were not found among its arguments.")
        theta, wiring = self._wiring(model, np.array(found[:2]))
        x, said = data.counts, data.is_positive(self.style, predictions)
        if wiring is None:
            return Finding("wrong", f"It was given other thetas than {TRAIN[model]} returned.")
        if not (models.can_test(model, x, theta) and models.is_telling(model, x, theta)):
            verdict: Any = "wrong" if wiring == (REUSED,) else "skipped"
            return Finding(verdict, "Its thetas cannot tell the classes apart.", wiring)

        thetas: dict[Names, Array] = {(): theta}
        other = models.readings(self.trained.get("multinomial", theta))[0]
        if model == "bernoulli" and not wiring and models.can_test(model, x, other):
            thetas[REUSED,] = other  # Through a global, whatever the arguments were.
        scoring = models.name_scoring(model, x, thetas, said, self.source)
        names = [*wiring, *(scoring or ())]
        undone = SWAPPED in self.findings.get(TRAIN[model], PASSED).mistakes
        if names.count(SWAPPED) == 2 or undone:
            names = [name for name in names if name != SWAPPED]
        details = ["It was given the wrong thetas."] * bool({*wiring} & {*names})
        example = None
        if scoring is None or {*scoring} & {*names}:
            details.append("Its predictions are wrong.")
            example = self._wrong_label(model, x, theta, said)
        right = int((said == data.is_positive(self.style)).sum())
        if not self._is_accuracy(reported, right / len(said), parts):
            names.append("wrong-accuracy")
            details.append("Its accuracy is wrong.")
            counted = f"{len(said)} test reviews, of which it labels {right} rightly"
            example = example or Example(counted, repr(right / len(said)), reported[0])
        if not self._is_loaded(data, 1, model):
            details.append(OTHER_DATA.format("Xtest and ytest"))
        return Finding("wrong", " ".join(details), tuple(names), example) if details else PASSED

    def _wrong_label(self, model: str, x: Array, theta: Array, said: Any) -> Example:
        example, counts = models.wrong_label(model, x, theta, said, self.style)
        rows = self.loading.rows.items()
        review = next((name for name, row in rows if np.array_equal(row, counts)), None)
        return example._replace(review=review)

    def _is_accuracy(self, reported: list[str], share: float, result: Any) -> bool:
        if "round" in self.source or any(isinstance(part, str) for part in result):
            return shows(reported, share)
        return any(np.isclose(float(n), [share, 100 * share], 1e-6, 0).any() for n in reported)

    def _sklearn(self) -> Finding:
        call, events = self.calls[SKLEARN], self.trace.said("sklearn")
        if call and call.failure:
            return call.failure
        reported = scalars(call.result) if call else []
        ours = [event[1:] for event in events if event[0] == "MultinomialNB"]
        if not ours:
            if not (call and call.returned) and "MultinomialNB(" in self.source and self.trace.stop:
                return self.trace.stop
            if not call and SKLEARN in self.trace.said("found"):
                return Finding("skipped", "It was not reached.")
            claim = re.search(r"(?i)(sk-?learn|scikit).{0,80}\s*\d*\.\d", self.trace.printed)
            names = ("sklearn-not-run",) if (reported or claim) and not events else ()
            return Finding("wrong", "scikit-learn's MultinomialNB was never used.", names)
        data = datasets(call.arguments, self.style)[:2] if call else []
        if len(data) == 2 and not all(map(self._is_loaded, data, (0, 1))):
            return Finding("wrong", OTHER_DATA.format("results"))
        if len(data := data if len(data) == 2 else self.loading.data) < 2:
            return NO_DATA
        truth = data[1].is_positive(self.style)
        runs = [labels for method, _, labels in ours if method == "predict" and labels]
        runs.append([labels[0] for labels in runs if len(labels) == 1])
        shares = [
            (data[1].is_positive(self.style, r) == truth).mean()
            for r in runs
            if len(r) == len(truth)
        ]
        if not shares or ["fit", len(data[0].labels), False] not in ours:
            return Finding("wrong", "MultinomialNB was not fitted on Xtrain and tried on Xtest.")
        if not any(shows(reported or NUMBER.findall(self.trace.printed), s) for s in shares):
            return Finding("wrong", "MultinomialNB's accuracy on the test data is not reported.")
        return PASSED

    def _run(self) -> Finding:
        """The main block must print the accuracy that each of its test functions returned."""
        printed = NUMBER.findall(self.trace.printed)

        def is_printed(stage: str) -> bool:
            calls = [call for call in self.trace.of(stage) if call.returned and not call.direct]
            numbers = [float(number) for call in calls for number in scalars(call.result)[-3:]]
            return any(shows(printed, n) or (n > 1 and shows(printed, n / 100)) for n in numbers)

        stages = [stage for stage in TEST.values() if stage in self.trace.said("found")]
        unprinted = [stage for stage in stages if not is_printed(stage)]
        if stages and not unprinted:
            return PASSED
        wanted = f"the accuracy from {' or '.join(unprinted or TEST.values())}"
        return self.trace.stop or Finding("wrong", f"The program does not print {wanted}.")


def judge(
    trace: Trace, corpus: Corpus, standard: Standard, source: str, style: Style | None = None
) -> Judge:
    """Judge a run. Unless the style is known, pos has whichever label makes for fewer failures."""
    loading = Loading(trace, corpus, standard.dictionary, style or Style())
    with np.errstate(all="ignore"):
        judges = [Judge(trace, loading, style or Style(), standard, source)]
        if not style and loading.data and failures(judges[0]):
            training = loading.data[0]
            other = training.labels[training.is_positive(Style()).argmin()]
            judges.append(Judge(trace, loading, Style(positive=other), standard, source))
    return min(judges, key=failures)


def failures(judged: Judge) -> int:
    return sum(finding.verdict != "passed" for finding in judged.findings.values())
