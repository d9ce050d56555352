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
from nbexact.check.reviews.trace import Plan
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
    findings, names = {}, trace.said("defines")[0]
    for stage in [stage for stage in LOOKALIKES if stage not in trace.said("found")]:
        alike = [name for name in names if re.search(LOOKALIKES[stage], name.lower())]
        models = [model for model in TRAIN if stage in (TRAIN[model], TEST[model])]
        does_the_work = not trace.said("found") or any(map(judged.prints_exact_accuracy, models))
        if alike:
            findings[stage] = unjudged(f"It is not there, but {alike[0]:.60} may do its work.")
        elif does_the_work and trace.has_read_reviews:
            findings[stage] = unjudged("It is not there, but other code may do its work.")
        elif trace.stop and trace.stop.crash and not trace.said("found"):
            findings[stage] = replace(
                trace.stop, message=f"It is not defined. {trace.stop.message}"
            )
        else:
            findings[stage] = Finding("bad-format", message="It is not defined.", explained=True)
    return findings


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
    name = quoted(crash.name.removeprefix("run/program/"), 100)
    return Cause.MISSING_FILE.blocker(name=name) if is_a_path else None


def find_culprit(findings: dict[str, Finding], fresh: dict[str, Finding], plan: Plan) -> str | None:
    """Return the first function that failed outright, unless a wrong answer may have caused that.

    Then return the last wrong one before it, since that disturbs the program least.
    """
    own = [stage for stage in SOURCES if stage not in plan.stand_ins]
    for stage in (*own, RUN):
        verdict = findings[stage].verdict
        inherited = verdict in ("crashed", "skipped") or (stage, verdict) == (LOAD, "wrong")
        if stage in fresh and inherited:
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
    finding, trace = judged.findings[stage], judged.trace
    crash, replaced = finding.crash, {*trace.plan.stand_ins}
    if stage == RUN and replaced >= {*TEST.values()}:
        return wrong("The program has no accuracy of its own to print.")
    own_tests = [judged.findings.get(test, UNREACHED) for test in {*TEST.values()} - replaced]
    if stage == RUN and [test.verdict for test in own_tests] == ["bad-format"]:
        return wrong("The program has no accuracy of its own to print.")
    if finding.verdict in ("passed", "skipped"):
        return finding
    if earlier and (crash.is_like(earlier.crash) if crash else finding == earlier):
        finding = earlier  # It failed in the same way before any stand-in was used.
        replaced = set()
    fed = replaced & {*SOURCES.get(stage, SOURCES)}
    is_direct = all(call.direct for call in trace.of(stage)) and bool(trace.of(stage))
    misfits = may_misfit(finding)
    # Labels of another shape can spoil an accuracy, but they cannot imitate any other mistake.
    is_named = bool({*finding.mistakes} - {"wrong-accuracy"})
    trains = any(map(judged.passes, TRAIN.values()))
    # A global may be set by the function that was replaced, or by a main block that stopped.
    is_global = (
        crash and crash.kind == "NameError" and crash.name in ("", *trace.said("globals")[0])
    )
    is_unwritten = crash and re.fullmatch(r"return[\w ,()]*", crash.code)  # As in the template.
    doubts = (
        fed and misfits and not is_named and (crash or stage not in (RUN, SKLEARN)),
        LOAD in fed and finding.verdict == "wrong" and not trains and stage != RUN,
        is_direct and misfits and not is_named and (crash or stage == TRANSFER),
        is_global and not is_unwritten and (fed or (is_direct and trace.stop)),
    )
    if any(doubts):
        reason = f"It was tried apart from the rest of the program, and gave: {finding.message}"
        return unjudged(reason.rstrip(".") + ".")
    return finding
