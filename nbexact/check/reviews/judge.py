"""Judge one run of a program, stage by stage. A stage that was not reached gets no finding."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from nbexact.cases.reviews import PARTS, TESTING, size_of
from nbexact.causes import Cause
from nbexact.check.diagnosis import group_name
from nbexact.check.finding import Finding
from nbexact.check.reviews import decode_results, scoring, training
from nbexact.check.reviews.calls import Given, nearest, ranked
from nbexact.check.reviews.comparison import judge_comparison
from nbexact.check.reviews.decode_results import Array, Data, DataConventions, Mask, scalars, shows
from nbexact.check.reviews.exam import Exam
from nbexact.check.reviews.loading import Loading, loadings
from nbexact.check.reviews.mistakes import LOG_OF_PRODUCT, SWAPPED, Names
from nbexact.check.reviews.stages import LOAD, RUN, SKLEARN, TEST, TRAIN, TRANSFER
from nbexact.check.reviews.trace import Call, Trace
from nbexact.check.reviews.verdicts import NO_DATA, PASSED, UNREACHED, combined, unjudged, wrong
from nbexact.check.reviews.wiring import TEST_PART, TRAINING_PART, Wiring

Merit = tuple[int, int, int, int]

MOST_JUDGED = 12
"""A stage passes if one of so many calls on the handout's data does, as in a sweep of alpha."""
RESTING_ON = {
    TRANSFER: [*TRAIN],
    LOAD: [*TRAIN],
    **{stage: [model] for model, stage in TRAIN.items()},
    **{stage: [model] for model, stage in TEST.items()},
}
"""For each stage, the models whose predictions rest on it."""


class Judge:
    """The findings for one run, under one reading of its labels."""

    def __init__(
        self, trace: Trace, loading: Loading, conventions: DataConventions, exam: Exam, source: str
    ):
        self.trace, self.loading, self._exam, self._source = trace, loading, exam, source
        self.findings, self.counting = loading.judge(conventions)
        if not conventions.words:
            by_column = any(data.by_column for data in loading.data)
            conventions = DataConventions(self.counting.words, conventions.positive, by_column)
        self.conventions = conventions
        self._wiring = Wiring(loading.data, self.conventions, exam.rules.tolerance)
        self._predicted: dict[str, Mask] = {}
        self._accuracies: dict[str, float] = {}
        """By model, the true accuracy of the program's predictions."""

    def judge_the_rest(self) -> Judge:
        """Go on from transfer and loadData to the other stages."""
        for model, stage in TRAIN.items():
            calls = self._calls(stage, TRAINING_PART)
            for given in calls:
                self._wiring.thetas[model] += self._pairs(given.call.result, given.data)[:1]
            self._judge(stage, model, nearest(calls), self._training)
        for model, stage in TEST.items():
            calls = nearest(self._calls(stage, TEST_PART))
            calls = [*filter(self._has_main_theta, calls)] or calls
            self._judge(stage, model, calls, self._testing)
        compares = next((given.call for given in self._calls(SKLEARN, TRAINING_PART)), None)
        self.findings[SKLEARN] = judge_comparison(
            self.trace, compares, self.loading.data, self.conventions, self._wiring
        )
        self.findings[RUN] = self._run()
        if self._exam.is_secret:
            self._doubt_the_checker()
        return self

    def other_order(self) -> DataConventions | None:
        """If the rows are dicts and θ looks wrong, return conventions with θ's order of words."""
        if not self.loading.data:
            return None
        data = self.loading.data[0]
        for model, stage in TRAIN.items():
            thetas = self._wiring.thetas[model]
            has_a_value_a_key = data.keys and thetas and thetas[0].shape[1] == len(data.keys)
            if has_a_value_a_key and not self.passes(stage) and data.is_sound:
                words = training.order_of(thetas[0], model, data, self.conventions)
                return self.conventions._replace(words=words)
        return None

    def passes(self, stage: str) -> bool:
        return self.findings.get(stage, UNREACHED).passed

    def merit(self) -> Merit:
        """Rank a run or a reading: by more passes, then fewer crashes, unnamed faults, mistakes."""
        findings = self.findings.values()
        passes = sum(1 for finding in findings if finding.passed)
        crashes = sum(1 for finding in findings if finding.crash)
        unnamed = sum(1 for f in findings if f.verdict == "wrong" and not f.mistakes)
        mistakes = sum(len(finding.mistakes) for finding in findings)
        return passes, -crashes, -unnamed, -mistakes

    def _calls(self, stage: str, part: int) -> list[Given]:
        loaded = self.loading.data[part] if self.loading.data else None
        words = loaded.counts.shape[1] if loaded else len(self._exam.rules.dictionary)
        shape = size_of(self._exam.corpus, PARTS[part]), words
        return ranked(self.trace.of(stage), loaded, shape, self.conventions)

    def _pairs(self, value: Any, data: Data | None) -> list[Array]:
        return decode_results.thetas(value, data, self.conventions) if data else []

    def _has_main_theta(self, given: Given) -> bool:
        return any(map(self._wiring.is_main, self._pairs(given.call.arguments, given.data)[:1]))

    def _judge(
        self,
        stage: str,
        model: str,
        calls: list[Given],
        method: Callable[[str, Call, Data], Finding],
    ) -> None:
        found = []
        for call, data, assumed, _ in calls[:MOST_JUDGED]:
            if call.failure:
                finding = call.failure
            elif data:
                finding = method(model, call, data)
            else:
                finding = NO_DATA
            if assumed and finding.verdict == "wrong" and not finding.mistakes:
                finding = NO_DATA
            found.append(finding)
            if finding.passed:
                break
        if found:
            self.findings[stage] = max(found, key=lambda f: (f.passed, f.verdict != "skipped"))

    def _training(self, model: str, call: Call, data: Data) -> Finding:
        """Pass if any pair of vectors in the result is the right θ for the data that it got."""
        if not data.is_sound:
            return unjudged("It was not given counts for two classes.")
        rules = self._exam.rules
        if not (pairs := self._pairs(call.result, data)):
            words = min(data.counts.shape[1], len(rules.dictionary))
            numbers_in_theta = 2 * words  # One for each word, in each of the two classes.
            wanted = "two vectors of one length"
            return decode_results.unreadable(call.result, wanted, numbers_in_theta)
        found = []
        for theta in pairs:
            finding = training.judge_training(model, data, self.conventions, theta, rules)
            if finding.passed:
                # The test stage tries the θ in this list in turn, so the right one goes first.
                self._wiring.thetas[model].insert(0, theta)
                wired = self._wiring.of_data(data, TRAINING_PART, model)
                return finding if wired.passed else wired
            found.append(finding)
        return max(found, key=lambda finding: bool(finding.mistakes))

    def _testing(self, model: str, call: Call, data: Data) -> Finding:
        if call.left_over:
            message = "It returns the very values that the other test function returned."
            return Finding("bad-format", message=message, explained=True)
        predictions, reported = decode_results.answers(call.result, len(data.labels))
        are_too_few = len(predictions) <= decode_results.MOST_PARTS < len(data.labels)
        if not predictions or are_too_few:
            if shows(reported, self._exam.accuracy(model)):
                return unjudged("It returns the right accuracy, but no predictions were found.")
            return decode_results.unreadable(call.result, "the predictions and the accuracy", 20)
        if len({*predictions}) > 2 or not data.knows(predictions):
            return unjudged("Its predictions are not labels that the checker knows.")
        if len(predictions) != len(data.labels):
            return wrong(f"It made {len(predictions)} predictions for {len(data.labels)} reviews.")
        said = self._predicted[model] = data.is_positive(self.conventions, predictions)
        right = int((said == data.is_positive(self.conventions)).sum())
        self._accuracies[model] = right / len(said)
        if reported:
            accuracy = scoring.judge_accuracy(reported, right, len(said))
        else:
            accuracy = unjudged("It returns predictions, but no accuracy was found.")
        labels = self._predictions(model, call, data, said)
        if labels.verdict == "skipped" and not self.passes(TRAIN[model]):
            return labels  # It is tried again, with a stand-in for the training function.
        return combined([labels, accuracy, self._wiring.of_data(data, TEST_PART, model)])

    def _predictions(self, model: str, call: Call, data: Data, said: Mask) -> Finding:
        x, trained = data.counts, self._wiring.thetas
        given = [pair for pair in self._pairs(call.arguments, data) if pair.shape[1] == x.shape[1]]
        pairs = given or trained[model][:1]  # It may take them from globals.
        unread = unjudged("Counts and two thetas were not found among its arguments.")
        if not pairs or not data.is_sound:
            return unread
        theta, wired = self._wiring.of_theta(model, pairs)
        if wired.explained and not wired.mistakes:
            return wired
        if wired.explained:
            useless = wired
        else:
            useless = unjudged("The thetas that it got cannot tell the classes apart.")
        if not scoring.can_test(model, x, theta):
            return useless

        reused = self._reusable_theta(model, x)
        diagnosis = scoring.diagnose_scoring(model, x, theta, reused, said, self._source)
        # The names are () if the labels are right, and None if no known mistake explains them.
        names = diagnosis.names if diagnosis.explanations else None
        if not scoring.is_telling(model, x, theta):
            if names == () or not self.passes(TRAIN[model]):
                return useless
            names = None  # Too many mistakes give one label throughout.
        if names is None and not given:
            return unread
        if names is None and wired.verdict == "skipped":
            return wired

        # Two swaps undo each other. If the first is in training, it is charged there alone.
        swapped_in_training = SWAPPED in self.findings.get(TRAIN[model], PASSED).mistakes
        swapped_twice = SWAPPED in wired.mistakes and SWAPPED in (names or ())
        if swapped_in_training or swapped_twice:
            if wired.mistakes == (SWAPPED,):
                wired = PASSED
            if names:
                names = tuple(name for name in names if name != SWAPPED)
        if names == ():
            return wired
        labels = self._wrong_predictions(model, x, theta, said, names or (), diagnosis.rivals)
        return combined([wired, labels])

    def _reusable_theta(self, model: str, x: Array) -> Array | None:
        """Return the multinomial θ, if a Bernoulli function could have taken it from a global."""
        trained = self._wiring.thetas["multinomial"]
        if model != "bernoulli" or not trained:
            return None
        theta = training.readings(trained[0])[0]
        return theta if scoring.can_test(model, x, theta) else None

    def _wrong_predictions(
        self, model: str, x: Array, theta: Array, said: Mask, names: Names, rivals: Names
    ) -> Finding:
        example, counts = scoring.wrong_label(model, x, theta, said, self.conventions)
        example = example._replace(review=self.loading.review_with(counts))
        rivals = tuple(name for name in names if name in rivals)
        finding = wrong("Its predictions are wrong.", names, example, rivals=rivals)
        is_constant = said.all() or not said.any()
        is_named_from_source = LOG_OF_PRODUCT in names
        if is_constant or is_named_from_source:
            return replace(finding, is_reproduced=False)
        if not names:
            output = sorted(zip(x.sum(1).tolist(), said.tolist(), strict=True))
            return replace(finding, group=group_name((model, output)))
        return finding

    def prints_exact_accuracy(self, model: str) -> bool:
        """Whether it reads reviews and prints that model's exact accuracy, to three places."""
        precise = [text for text in self.trace.printed_numbers if len(text.lstrip("0")) > 3]
        return self.trace.has_read_reviews and shows(precise, self._exam.accuracy(model))

    def _prints_own_accuracy(self, model: str) -> bool:
        calls = [call for call in self.trace.of(TEST[model]) if call.returned]
        shares = [float(number) for call in calls for number in scalars(call.result)[-3:]]
        shares += [share / 100 for share in shares if share > 1]
        if calls and model in self._accuracies:
            shares.append(self._accuracies[model])
        return any(shows(self.trace.printed_numbers, share) for share in shares)

    def _run(self) -> Finding:
        """The main block must print the accuracy that each of its test functions returned."""
        defined = [model for model in TEST if TEST[model] in self.trace.said("found")]
        unprinted = [
            TEST[model]
            for model in defined or TEST
            if not (self._prints_own_accuracy(model) or self.prints_exact_accuracy(model))
        ]
        if not unprinted:
            return PASSED
        message = f"The program does not print the accuracy from {' or '.join(unprinted)}."
        return self.trace.stop or wrong(message)

    def _doubt_the_checker(self) -> None:
        """Leave to a person what looks wrong for no known reason, if the predictions are right."""
        opened = self.loading.call.reviews if self.loading.call else []
        order = [name for name in opened if name.startswith(TESTING)]
        for stage, models in RESTING_ON.items():
            finding = self.findings.get(stage, PASSED)
            looks_wrong = finding.verdict in ("wrong", "bad-format")
            tried = [model for model in models if model in self._predicted]
            is_understood = finding.mistakes or finding.explained
            if is_understood or not looks_wrong or not tried:
                continue
            if all(self._exam.agrees(model, order, self._predicted[model]) for model in tried):
                blocker = Cause.RIGHT_PREDICTIONS.blocker(stage=stage, reason=finding.message)
                self.findings[stage] = replace(unjudged(finding.message), blocker=blocker)


def judge(
    trace: Trace, exam: Exam, source: str, conventions: DataConventions | None = None
) -> Judge:
    """Judge a run. Unless its conventions are known, pos has the label under which fewer fail."""

    def nearness(judged: Judge) -> tuple[bool, Merit]:
        return not judged.counting.is_own, judged.merit()

    usual = conventions or DataConventions()
    with np.errstate(all="ignore"):
        tried = loadings(trace, exam.corpus, exam.rules, usual)
        first = max((Judge(trace, loading, usual, exam, source) for loading in tried), key=nearness)
        judges, loading = [first], first.loading
        loads_rightly = first.passes(TRANSFER) and first.passes(LOAD)
        if not conventions and loading.data and not loads_rightly:
            data = loading.data[0]
            usual_negative = data.labels[data.is_positive(usual).argmin()]
            exchanged = DataConventions(positive=usual_negative)
            judges.append(Judge(trace, loading, exchanged, exam, source))
        best = max(map(Judge.judge_the_rest, judges), key=Judge.merit)
        if not conventions and (reordered := best.other_order()):
            best = max(best, judge(trace, exam, source, reordered), key=Judge.merit)
        return best
