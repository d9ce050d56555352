"""Judge one run of a program, stage by stage. A stage that was not reached gets no finding."""

import re
from collections import Counter

import numpy as np

from nbexact.check.reviews import models, values
from nbexact.check.reviews.findings import PASSED, REUSED, SWAPPED, UNREACHED, Finding, combined
from nbexact.check.reviews.loading import Loading
from nbexact.check.reviews.models import Names, Standard
from nbexact.check.reviews.stages import LOAD, RUN, SKLEARN, TEST, TRAIN, TRANSFER
from nbexact.check.reviews.trace import Call, Trace
from nbexact.check.reviews.values import NUMBER, Array, Data, Mask, Style, datasets, scalars, shows
from nbexact.corpus.reviews import Corpus

NO_DATA = Finding("skipped", "No matrix with its labels was found among its arguments.")
OTHER_DATA = "It was given other data than loadData's {}."


class Judge:
    """The findings for one run, under one reading of its labels."""

    def __init__(
        self, trace: Trace, loading: Loading, style: Style, standard: Standard, source: str
    ):
        self.trace, self.loading, self.source = trace, loading, source
        self.standard = standard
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

    def passes(self, stage: str) -> bool:
        return self.findings.get(stage, UNREACHED).verdict == "passed"

    def merit(self) -> tuple[int, int]:
        """Of two runs or readings, the fairer has more passes, and then fewer mistakes."""
        mistakes = sum(len(finding.mistakes) for finding in self.findings.values())
        return sum(map(self.passes, self.findings)), -mistakes

    def _is_loaded(self, data: Data, part: int, model: str = "multinomial") -> bool:
        """Whether these are loadData's reviews. Bernoulli needs only to know what is present."""

        def rows(data: Data) -> Counter[tuple[bool, bytes]]:
            table = data.counts > 0 if model == "bernoulli" else data.counts
            labels = data.is_positive(self.style)
            return Counter(zip(labels, map(np.ndarray.tobytes, table), strict=True))

        if not self.loading.data:
            return True
        loaded = self.loading.data[part]
        if loaded.counts.shape[1] != data.counts.shape[1] or loaded.keys != data.keys:
            return len(loaded.labels) == len(data.labels)
        return rows(loaded) == rows(data)

    def _training(self, model: str, call: Call, data: Data) -> Finding:
        if not data.is_sound:
            return Finding("skipped", "It was not given counts for two classes.")
        found = values.vectors(call.result, data, self.style)
        if len(found) < 2 or len(found[0]) != len(found[1]):
            finding = values.unreadable(call.result, "two vectors of one length")
            return finding._replace(verdict="bad-format") if found else finding
        self.trained[model] = theta = np.array(found[:2])
        finding = models.judge_training(model, data, self.style, theta, self.standard)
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
                same = np.array_equal(reading, source, equal_nan=True)
                if same or models.near(reading, source, self.standard.tolerance):
                    return reading, names
        return models.readings(theta)[0], None if model in self.trained else ()

    def _testing(self, model: str, call: Call, data: Data) -> Finding:
        parts = values.parts(call.result)
        lists = filter(None, map(values.flat, parts))
        predictions, reported = max(lists, key=len, default=[]), scalars(call.result)
        if len(predictions) < 2 or not reported:
            finding = values.unreadable(call.result, "the predictions and the accuracy")
            return finding._replace(verdict="bad-format")
        if len(predictions) != len(data.labels):
            detail = f"It made {len(predictions)} predictions for {len(data.labels)} reviews."
            return Finding("wrong", detail)
        said = data.is_positive(self.style, predictions)
        faults = [self._predictions(model, call, data, said)]
        other = self.calls[TEST["multinomial"]]
        echo = other and other.result == call.result and other.arguments != call.arguments
        if echo and faults != [PASSED]:  # The template's empty body returns the main block's names.
            return Finding("bad-format", f"It returns just what {TEST['multinomial']} returned.")
        right = int((said == data.is_positive(self.style)).sum())
        rounded = "round" in self.source or any(isinstance(p, str) for p in parts)
        faults.append(models.judge_accuracy(reported, right, len(said), rounded))
        if not self._is_loaded(data, 1, model):
            faults.append(Finding("wrong", OTHER_DATA.format("Xtest and ytest")))
        return combined(faults) if faults[0].verdict != "skipped" else faults[0]

    def _predictions(self, model: str, call: Call, data: Data, said: Mask) -> Finding:
        x = data.counts
        given = values.vectors(call.arguments, data, self.style)
        found = [vector for vector in given if len(vector) == x.shape[1]]
        if len(found) < 2 or not data.is_sound:
            return Finding("skipped", "Counts and two thetas were not found among its arguments.")
        theta, wiring = self._wiring(model, np.array(found[:2]))
        miswired = Finding("wrong", f"It was not given what {TRAIN[model]} returned.", wiring or ())
        if wiring is None:
            return miswired
        if not (models.can_test(model, x, theta) and models.is_telling(model, x, theta)):
            useless = Finding("skipped", "The thetas that it got cannot tell the classes apart.")
            return miswired if wiring == (REUSED,) else useless

        thetas: dict[Names, Array] = {(): theta}
        other = models.readings(self.trained.get("multinomial", theta))[0]
        if model == "bernoulli" and not wiring and models.can_test(model, x, other):
            thetas[REUSED,] = other  # Through a global, whatever the arguments were.
        scoring = models.name_scoring(model, x, thetas, said, self.source)
        # Two swaps undo each other. If the first is in training, that stage has paid for it.
        earlier = SWAPPED in self.findings.get(TRAIN[model], PASSED).mistakes
        excused = {SWAPPED} if earlier or SWAPPED in {*wiring} & {*(scoring or ())} else set()
        faults = [miswired] if {*wiring} - excused else []
        if scoring is None or {*scoring} - excused:
            example, counts = models.wrong_label(model, x, theta, said, self.style)
            names = tuple(name for name in scoring or () if name not in excused)
            example = example._replace(review=self.loading.review_with(counts))
            faults.append(Finding("wrong", "Its predictions are wrong.", names, example))
        return combined(faults)

    def _sklearn(self) -> Finding:
        call, events = self.calls[SKLEARN], self.trace.said("sklearn")
        if call and call.failure:
            return call.failure
        reported = scalars(call.result) if call else []
        ours = [event[1:] for event in events if event[0] == "MultinomialNB"]
        if not ours:
            if SKLEARN in self.trace.said("found") and not (call and call.returned):
                return UNREACHED
            if self.trace.stop and not call and "MultinomialNB(" in self.source:
                return self.trace.stop
            claim = re.search(r"(?i)(sk-?learn|scikit).{0,80}\s*\d*\.\d", self.trace.printed)
            names = ("sklearn-not-run",) if (reported or claim) and not events else ()
            return Finding("wrong", "scikit-learn's MultinomialNB was never used.", names)
        data = datasets(call.arguments, self.style)[:2] if call else []
        if len(data) == 2 and not all(map(self._is_loaded, data, (0, 1))):
            return Finding("wrong", OTHER_DATA.format("results"))
        if len(data := data if len(data) == 2 else self.loading.data) < 2:
            return NO_DATA
        truth = data[1].is_positive(self.style)
        runs = [labels for _, labels in ours if labels]
        runs.append([labels[0] for labels in runs if len(labels) == 1])
        said = (data[1].is_positive(self.style, run) for run in runs if len(run) == len(truth))
        shares = [(labels == truth).mean() for labels in said]
        if not shares or [len(data[0].labels), None] not in ours:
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
        if not style and loading.data and not all(map(judges[0].passes, (TRANSFER, LOAD))):
            training = loading.data[0]
            other = training.labels[training.is_positive(Style()).argmin()]
            judges.append(Judge(trace, loading, Style(positive=other), standard, source))
    return max(judges, key=Judge.merit)
