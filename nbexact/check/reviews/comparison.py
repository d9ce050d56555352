"""Judge the comparison with scikit-learn, from the calls that were made to its classes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from nbexact.check.finding import Finding
from nbexact.check.reviews.decode_results import (
    Data,
    DataConventions,
    datasets,
    flat,
    scalars,
    shows,
)
from nbexact.check.reviews.stages import SKLEARN
from nbexact.check.reviews.trace import Call, Trace
from nbexact.check.reviews.verdicts import NO_DATA, PASSED, UNREACHED, combined, unjudged, wrong
from nbexact.check.reviews.wiring import TEST_PART, TRAINING_PART, Wiring


def judge_comparison(
    trace: Trace,
    call: Call | None,
    loaded: list[Data],
    conventions: DataConventions,
    wiring: Wiring,
) -> Finding:
    """`call` is that of the template's function for it. The main block may do the work instead."""
    if call and call.failure:
        return call.failure
    reported = scalars(call.result) if call else []
    uses = [event[1:] for event in trace.said("sklearn") if event[0] == "MultinomialNB"]
    if not uses:
        return _unused(trace, call, bool(reported))
    given = datasets(call.arguments, conventions)[:2] if call else []
    is_read = len(given) == 2
    if is_read:
        first_size, second_size = (len(data.labels) for data in given)
        if loaded and first_size != second_size and second_size == len(loaded[0].labels):
            given.reverse()  # Its parameters may be in any order.
        wired = combined(map(wiring.of_data, given, (TRAINING_PART, TEST_PART)))
        if not wired.passed:
            return wired
    elif not loaded:
        return NO_DATA
    training, test = given if is_read else loaded
    shares = _accuracies([*_after_training(uses, len(training.labels))], test, conventions)
    if not shares:
        is_cut_short = trace.stop and not is_read
        message = "MultinomialNB was not fitted on Xtrain and tried on Xtest."
        return UNREACHED if is_cut_short else wrong(message)
    if any(shows([*reported, *trace.printed_numbers], share) for share in shares):
        return PASSED
    message = "MultinomialNB's accuracy on the test data is not reported."
    return wrong(message) if is_read else unjudged(message)


def _accuracies(uses: list[Any], test: Data, conventions: DataConventions) -> list[float]:
    """Return the accuracies on the test data. There are none unless every review was labelled."""
    truth = test.is_positive(conventions)
    runs = [labels for method, _, labels in uses if method.startswith("predict")]
    runs.append([labels[0] for labels in runs if len(labels) == 1])  # One review at a time.
    whole = [flat(labels) for labels in runs if len(labels) == len(truth)]
    if not whole:
        return []
    shares = [(test.is_positive(conventions, labels) == truth).mean() for labels in whole]
    scores = [share for method, rows, share in uses if method == "score" and rows == len(truth)]
    return shares + scores


def _after_training(uses: list[Any], reviews: int) -> Iterator[Any]:
    """Yield the predictions and scores that follow a fit on that many reviews."""
    fitted = 0
    for method, rows, answer in uses:
        if "fit" in method:
            is_more = method == "partial_fit" and fitted < reviews
            fitted = fitted + rows if is_more else rows
        elif fitted == reviews:
            yield method, rows, answer


def _unused(trace: Trace, call: Call | None, reports: bool) -> Finding:
    if SKLEARN in trace.said("found") and not call:
        return UNREACHED
    stop = trace.stop
    has_exited = stop and stop.crash and stop.crash.kind == "SystemExit"
    if stop and not has_exited and not call and trace.said("sklearn imported"):
        return replace(unjudged("The program stopped before it used it."), crash=stop.crash)
    claim = re.search(r"(?i)(sk-?learn|scikit).{0,80}\s*\d*\.\d", "".join(trace.printed))
    is_claimed = (reports or claim) and not trace.said("sklearn")
    message = "scikit-learn's MultinomialNB was never used."
    return wrong(message, ("sklearn-not-run",) if is_claimed else ())
