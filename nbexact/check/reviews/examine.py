"""Judge every stage of a program, however it fails, so that one mistake costs one stage.

When a function crashes, or returns what later ones cannot work with, the program runs again with
a stand-in for it.
"""

import re
from typing import NamedTuple

from nbexact.check.reviews import obstacles
from nbexact.check.reviews.findings import PASSED, SWAPPED, UNREACHED, Finding
from nbexact.check.reviews.judge import Judge, judge
from nbexact.check.reviews.models import Standard
from nbexact.check.reviews.stages import LOAD, RUN, SKLEARN, SOURCES, STAGES, TEST, TRAIN, TRANSFER
from nbexact.check.reviews.stand_ins import stand_ins
from nbexact.check.reviews.trace import Plan, Program, launch
from nbexact.check.reviews.values import Style
from nbexact.corpus.reviews import Corpus, is_plain

PATIENCE = 30
"""Seconds lost to timeouts, after which the stages that are left are skipped."""
MOST_SKIPS = 3
SHORT = 100
"""Characters. No product over so short a review underflows."""
MISFIT = re.compile("(Type|Index|Key|Attribute|Value)Error")
"""How a right function fails on data in a form that it does not expect."""
UNDERFLOW = re.compile("ValueError: (math domain|expected a positive)|ZeroDivisionError")


class Evidence(NamedTuple):
    """A finding, and the run that gave it."""

    finding: Finding
    corpus: Corpus
    plan: Plan


class Examination:
    """A program's findings on a generated corpus, and on given reviews too if there are any."""

    def __init__(
        self, program: Program, corpus: Corpus, standard: Standard, given: Corpus | None = None
    ) -> None:
        self._program, self._corpus, self._standard = program, corpus, standard
        self._source = program.path.read_bytes().decode("utf-8-sig", "replace")
        self._lost: list[float] = []
        self.evidence: dict[str, Evidence] = {}
        first = self._first_run()
        last = self._settle(first)
        self.style = last.style
        self._look_for_underflow()
        self.notes = obstacles.notes(last.trace, self.findings)
        if given and not (last.trace.plan.stand_ins or self._lost):
            self._add(given, last.trace.plan._replace(patient=True))
        self.obstacles = obstacles.find(self.findings, first, self._source)
        """Why a person must look, and what they can do."""

    @property
    def findings(self) -> dict[str, Finding]:
        found = {stage: evidence.finding for stage, evidence in self.evidence.items()}
        return dict.fromkeys(STAGES, UNREACHED) | found

    @property
    def mistakes(self) -> list[str]:
        return [*dict.fromkeys(name for found in self.findings.values() for name in found.mistakes)]

    def run(self, corpus: Corpus, plan: Plan, style: Style | None = None) -> Judge:
        trace = launch(self._program, corpus, self._standard.dictionary, plan)
        if trace.lost_seconds:
            self._lost.append(trace.lost_seconds)
        judged = judge(trace, corpus, self._standard, self._source, style)
        judged.findings |= obstacles.undefined(trace)
        return judged

    def _first_run(self) -> Judge:
        """A program that mixes up the classes may only expect the disk to list pos before neg."""
        runs = [judged := self.run(self._corpus, Plan())]
        swapped = any(SWAPPED in found.mistakes for found in judged.findings.values())
        if judged.trace.said("listed") and (swapped or not judged.passes(LOAD)):
            runs.append(self.run(self._corpus, Plan(reverse=True)))
        return max(runs, key=Judge.merit)

    def _settle(self, judged: Judge) -> Judge:
        """Run until no more can be learnt. A stage keeps the first finding that is fair to it."""
        earlier: dict[str, Finding] = {}
        while True:
            trace, plan = judged.trace, judged.trace.plan
            fresh = {
                stage: finding if PASSED != finding == earlier.get(stage) else _fair(stage, judged)
                for stage, finding in judged.findings.items()
                if stage not in self.evidence
            }
            earlier |= judged.findings
            culprit = _culprit(self.findings | fresh, fresh, plan) if trace.said("found") else None
            tired = len(self._lost) > 1 and sum(self._lost) > PATIENCE
            done = tired or len(plan.skip) > MOST_SKIPS or not (culprit or trace.fatal_line)
            for stage, finding in fresh.items():
                # These may yet come right once a stand-in lets them go on.
                again = stage in (RUN, SKLEARN) or (stage, culprit) == (LOAD, TRANSFER)
                final = ("passed",) if again else ("passed", "wrong")
                blamed = stage == (RUN if trace.fatal_line else culprit)
                if done or blamed or finding.verdict in final:
                    self.evidence[stage] = Evidence(finding, self._corpus, plan)
            if done or len(self.evidence) == len(STAGES):
                return judged
            if trace.fatal_line:
                judged = self.run(self._corpus, plan._replace(skip=(*plan.skip, trace.fatal_line)))
            elif culprit:
                judged = self._replace(culprit, judged)

    def _replace(self, culprit: str, judged: Judge) -> Judge:
        """Go on with the stand-in under which most stages pass."""
        runs, plan = [], judged.trace.plan
        users = [stage for stage in SOURCES if culprit in SOURCES[stage] and stage != SKLEARN]
        for value in stand_ins(culprit, judged, self._corpus, self._standard.dictionary):
            changed = plan._replace(stand_ins={**plan.stand_ins, culprit: value})
            runs.append(run := self.run(self._corpus, changed))
            found = [run.findings[stage] for stage in users if stage in run.findings]
            if run.trace.lost_seconds or not any(map(_may_misfit, found)):
                break
        return max(runs, key=Judge.merit)

    def _look_for_underflow(self) -> None:
        """Name a crash on a product of 0, if cutting the long reviews short ends it."""
        stage = TEST["multinomial"]
        if UNDERFLOW.match(self.findings[stage].detail) and re.search(r"\*\*|pow", self._source):
            finding, corpus, plan = self.evidence[stage]
            short = {name: text[:SHORT] for name, text in corpus.items()}
            if self.run(short, plan, self.style).passes(stage):
                finding = finding._replace(mistakes=("no-logs",))
                self.evidence[stage] = Evidence(finding, corpus, plan)

    def _add(self, corpus: Corpus, plan: Plan) -> None:
        """Run on other reviews, such as the course's. Tokenisers may differ there at no cost."""
        judged, plain = self.run(corpus, plan, self.style), is_plain(corpus)
        notes, failed = set(), False
        for stage in (*SOURCES, RUN):
            finding, before = judged.findings.get(stage, UNREACHED), self.findings[stage]
            if finding.verdict == "timeout":
                notes.add("On the given reviews, the program did not finish in time.")
            elif finding.verdict == "wrong" and stage in (TRANSFER, LOAD) and not plain:
                notes.add("On the given reviews, the counts differ from the reference's.")
            elif finding.verdict not in ("passed", "skipped"):
                knock_on = failed and (finding.verdict != "wrong" or stage in (RUN, SKLEARN))
                new = before.verdict == "passed" and not knock_on
                if new or (before.verdict == finding.verdict and plain and finding.example):
                    finding = finding._replace(mistakes=before.mistakes or finding.mistakes)
                    self.evidence[stage] = Evidence(finding, corpus, plan)
                failed = True
        self.notes += sorted(notes)


def _culprit(findings: dict[str, Finding], fresh: dict[str, Finding], plan: Plan) -> str | None:
    """Return the first function that failed outright, unless a wrong answer may have caused that.

    Then return the last wrong one before it, since that disturbs the program least.
    """
    own = [stage for stage in SOURCES if stage not in plan.stand_ins]
    for stage in (*own, RUN):
        verdict = findings[stage].verdict
        inherited = verdict in ("crashed", "skipped") or (stage, verdict) == (LOAD, "wrong")
        if stage in fresh and inherited:
            sources = [source for source in own if source in SOURCES.get(stage, SOURCES)]
            if wrong := [source for source in sources if findings[source].verdict == "wrong"]:
                return wrong[-1]
        if stage != RUN and verdict not in ("passed", "skipped", "wrong"):
            return stage
    return None


def _may_misfit(finding: Finding) -> bool:
    """Whether a right function could fail like this, on data in a form it did not expect."""
    if finding.verdict == "crashed":
        return bool(MISFIT.match(finding.detail))
    certain = finding.detail.startswith(("It returned None", "It is not defined"))
    return finding.verdict in ("wrong", "bad-format") and not certain


def _fair(stage: str, judged: Judge) -> Finding:
    """Skip a stage whose failure may come from how we called it, or from what we gave it."""
    finding, replaced = judged.findings[stage], {*judged.trace.plan.stand_ins}
    own = [judged.findings.get(test, UNREACHED) for test in {*TEST.values()} - replaced]
    if stage == RUN and len(own) < 2 and all(found.verdict == "bad-format" for found in own):
        return Finding("wrong", "The program has no accuracy of its own to print.")
    fed = replaced & {*SOURCES.get(stage, ())}
    direct = any(call.direct for call in judged.trace.of(stage))
    doubts = (
        fed and MISFIT.match(finding.detail),
        LOAD in fed and _may_misfit(finding) and not any(map(judged.passes, TRAIN.values())),
        direct and stage == TRANSFER and _may_misfit(finding) and not finding.mistakes,
        direct and re.match("TypeError.* argument", finding.detail),
        direct and judged.trace.stop and finding.detail.startswith("NameError"),
    )
    return Finding("skipped", obstacles.APART + finding.detail) if any(doubts) else finding
