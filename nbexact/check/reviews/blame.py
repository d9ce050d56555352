"""Which function is to blame for a failed run, and when a failure is no evidence against it.

A failure that may come from a stand-in, or from a call that the probe made up, goes to a person.
"""

import errno
import re
from dataclasses import replace

from nbexact.causes import Blocker, Cause
from nbexact.check.finding import Finding
from nbexact.check.reviews.judge import Judge
from nbexact.check.reviews.stages import LOAD, RUN, SKLEARN, SOURCES, STAGES, TEST, TRAIN, TRANSFER
from nbexact.check.reviews.trace import Plan, Trace
from nbexact.check.reviews.verdicts import UNREACHED, unjudged, wrong
from nbexact.errors import quoted
from nbexact.runner.crash import Crash

MISFITS = {"TypeError", "IndexError", "KeyError", "AttributeError", "ValueError", "AssertionError"}
"""How a right function fails on data in a form that it does not expect."""
LOOKALIKES = {
    TRANSFER: "transfer|bow",
    LOAD: "load_?data",
    TRAIN["multinomial"]: "(mul|mnb).*train|train.*(mul|mnb)",
    TEST["multinomial"]: "(mul|mnb).*test(?!_?direct)|test.*(mul|mnb)",
    TRAIN["bernoulli"]: "(ber|bnb).*train|train.*(ber|bnb)",
    TEST["bernoulli"]: "(ber|bnb).*test|test.*(ber|bnb)",
}
DATA_PATH = re.compile(r"data_sets/|(training|test)_set|cv\d+_\d+\.txt")


def undefined_functions(judged: Judge) -> dict[str, Finding]:
    """Return a finding for each required function that the program lacks."""
    trace = judged.trace
    if trace.stop and not trace.said("defines"):
        return dict.fromkeys(STAGES, trace.stop)
    if not trace.said("end"):
        return {}
    missing = [stage for stage in LOOKALIKES if stage not in trace.said("found")]
    return {stage: _undefined(stage, judged) for stage in missing}


def _undefined(stage: str, judged: Judge) -> Finding:
    trace = judged.trace
    for name in trace.said("defines")[0]:
        if re.search(LOOKALIKES[stage], name.lower()):
            return unjudged(f"It is not there, but {name:.60} may do its work.")
    none_is_defined = not trace.said("found")
    models = [model for model in TRAIN if stage in (TRAIN[model], TEST[model])]
    may_do_the_work = none_is_defined or any(map(judged.prints_exact_accuracy, models))
    if may_do_the_work and trace.has_read_reviews:
        return unjudged("It is not there, but other code may do its work.")
    if none_is_defined and trace.stop and trace.stop.crash:
        return replace(trace.stop, message=f"It is not defined. {trace.stop.message}")
    return Finding("bad-format", message="It is not defined.", explained=True)


def may_want_more_words(judged: Judge, words: int) -> bool:
    """Whether the program may take it for granted that the reviews hold many common words."""
    kinds = {found.crash.kind for found in judged.findings.values() if found.crash}
    is_short = 0 < len(judged.counting.words) < words - 3
    if is_short and not judged.counting.is_own:  # Few words here are as common as it expects.
        return True
    if judged.counting.is_own:
        mistrained = any(
            stage in judged.findings and not judged.passes(stage) for stage in TRAIN.values()
        )
        return mistrained or bool(kinds & MISFITS)
    has_read = judged.trace.has_read_reviews
    return has_read and not judged.passes(LOAD) and bool(kinds & {"IndexError", "ValueError"})


def wanted_from_author(crash: Crash | None) -> Blocker | None:
    """Say if the program wants what only its author can give: typed input, or another file."""
    if crash and crash.kind == "EOFError":
        return Cause.TYPED_INPUT.blocker()
    if not crash or crash.errno != errno.ENOENT or DATA_PATH.search(crash.name):
        return None
    is_a_path = re.search(r"\.\w+$|^[/~]|^\w:", crash.name)  # Not a variable's name in quotes.
    if not is_a_path:
        return None
    return Cause.MISSING_FILE.blocker(name=quoted(crash.name.removeprefix("run/program/"), 100))


def find_culprit(findings: dict[str, Finding], fresh: dict[str, Finding], plan: Plan) -> str | None:
    """Return the first function that failed outright, unless a wrong answer may have caused that.

    Then return the last wrong one before it, since that disturbs the program least.
    """
    own = [stage for stage in SOURCES if stage not in plan.stand_ins]
    for stage in (*own, RUN):
        verdict = findings[stage].verdict
        is_wrong_load = stage == LOAD and verdict == "wrong"
        may_be_inherited = verdict in ("crashed", "skipped") or is_wrong_load
        if stage in fresh and may_be_inherited:
            sources = [source for source in own if source in SOURCES.get(stage, SOURCES)]
            if suspects := [source for source in sources if findings[source].verdict == "wrong"]:
                return suspects[-1]
        if stage != RUN and verdict not in ("passed", "skipped", "wrong"):
            return stage
    return None


def may_misfit(finding: Finding) -> bool:
    """Whether a right function could fail like this, on data in a form it did not expect."""
    if finding.crash:
        return finding.crash.kind in MISFITS
    return finding.verdict == "wrong" and not finding.explained


def fair_finding(stage: str, judged: Judge, earlier: Finding | None) -> Finding:
    """Leave a stage unjudged if it may have failed by how we called it, or by what we gave it."""
    finding = judged.findings[stage]
    if stage == RUN and _has_no_own_accuracy(judged):
        return wrong("The program has no accuracy of its own to print.")
    if finding.verdict in ("passed", "skipped"):
        return finding
    crash = finding.crash
    replaced_sources = {*judged.trace.plan.stand_ins} & {*SOURCES.get(stage, SOURCES)}
    if earlier and _fails_alike(finding, earlier):
        finding = earlier  # It failed in the same way before any stand-in was used.
        replaced_sources = set()
    if _may_be_our_doing(stage, finding, crash, judged, replaced_sources):
        reason = f"It was tried apart from the rest of the program, and gave: {finding.message}"
        return unjudged(reason.rstrip(".") + ".")
    return finding


def _has_no_own_accuracy(judged: Judge) -> bool:
    """Whether both test functions are replaced, or one is and the other has no usable result."""
    own_tests = [test for test in TEST.values() if test not in judged.trace.plan.stand_ins]
    verdicts = [judged.findings.get(test, UNREACHED).verdict for test in own_tests]
    return not verdicts or verdicts == ["bad-format"]


def _fails_alike(finding: Finding, earlier: Finding) -> bool:
    if finding.crash:
        return finding.crash.is_like(earlier.crash)
    return finding == earlier


def _may_be_our_doing(
    stage: str, finding: Finding, crash: Crash | None, judged: Judge, replaced_sources: set[str]
) -> bool:
    """Whether a stand-in, or a call that the probe made, may have caused the failure."""
    trace = judged.trace
    calls = trace.of(stage)
    only_probe_called = bool(calls) and all(call.direct for call in calls)

    # Labels of another shape can spoil an accuracy, but they cannot imitate any other mistake.
    is_named = bool({*finding.mistakes} - {"wrong-accuracy"})
    if may_misfit(finding) and not is_named:
        if replaced_sources and (crash or stage not in (RUN, SKLEARN)):
            return True
        if only_probe_called and (crash or stage == TRANSFER):
            return True

    # If neither training function passes, loadData's stand-in may have the wrong form.
    is_wrong_on_our_data = LOAD in replaced_sources and finding.verdict == "wrong" and stage != RUN
    if is_wrong_on_our_data and not any(map(judged.passes, TRAIN.values())):
        return True

    # A global may be set by the function that was replaced, or by a main block that stopped.
    if crash and _lacks_a_global(crash, trace):
        return bool(replaced_sources) or (only_probe_called and bool(trace.stop))
    return False


def _lacks_a_global(crash: Crash, trace: Trace) -> bool:
    if crash.kind != "NameError" or crash.name not in ("", *trace.said("globals")[0]):
        return False
    is_templates_return = re.fullmatch(r"return[\w ,()]*", crash.code)
    return not is_templates_return
