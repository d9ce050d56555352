"""Judge every stage of a program, however it fails, so that one mistake costs one stage.

When a function crashes, or returns what later ones cannot work with, the program runs again with
a stand-in for it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from nbexact.cases.reviews import Corpus, is_plain
from nbexact.causes import Blocker, Cause
from nbexact.check.finding import Finding
from nbexact.check.reviews.blame import (
    fair_finding,
    find_culprit,
    may_misfit,
    may_want_more_words,
    undefined_functions,
    wanted_from_author,
)
from nbexact.check.reviews.decode_results import DataConventions
from nbexact.check.reviews.exam import Exam
from nbexact.check.reviews.judge import Judge, judge
from nbexact.check.reviews.mistakes import SWAPPED
from nbexact.check.reviews.stages import LOAD, RUN, SKLEARN, SOURCES, STAGES, TEST, TRANSFER
from nbexact.check.reviews.stand_ins import stand_ins
from nbexact.check.reviews.trace import Plan, StudentModule, launch
from nbexact.check.reviews.verdicts import UNREACHED
from nbexact.errors import quoted
from nbexact.runner.crash import Crash
from nbexact.runner.sources import read_source

MOST_TIMEOUTS, MOST_SKIPS = 2, 3
SHORT_REVIEW_CHARACTERS = 100
"""No product over so short a review underflows."""
UNWRITTEN_CRASHES = ("NameError", "UnboundLocalError", "NotImplementedError")
"""How a function fails that is still as the template has it."""
AFTER_LOADING = [stage for stage in SOURCES if LOAD in SOURCES[stage]]
NOTHING_READ = Finding(
    "crashed", message="It never gets any data, as neither transfer nor loadData reads a review."
)
REDIRECTED = "The program has paths that work only on its author's computer; they were redirected."


class Observed(NamedTuple):
    """A finding, and the run that gave it."""

    finding: Finding
    exam: Exam
    plan: Plan


class Examination:
    """A program's findings in one environment.

    `wordier` gives an exam with thousands of different words. `lacks` says whether a crash shows
    that the environment lacks something; the examination then stops, as another must be tried.
    """

    def __init__(
        self,
        program: StudentModule,
        exam: Exam,
        wordier: Callable[[], Exam],
        lacks: Callable[[Crash], bool],
    ) -> None:
        self._program, self._exam, self._lacks = program, exam, lacks
        self._source = read_source(program.script)
        self._timeouts = 0
        self.evidence: dict[str, Observed] = {}
        self.absent: dict[str, bool] = {}
        """The missing imports, each with whether the code mentions it again."""
        self._first = self._first_run(wordier)
        self._last = self._settle(self._first)
        self.conventions = self._last.conventions
        self._look_for_underflow()
        self._given_notes: list[str] = []

    @property
    def findings(self) -> dict[str, Finding]:
        found = {stage: evidence.finding for stage, evidence in self.evidence.items()}
        return dict.fromkeys(STAGES, UNREACHED) | found

    @property
    def mistakes(self) -> list[str]:
        """Those that are certain in some stage."""
        certain = [
            name
            for finding in self.findings.values()
            for name in finding.mistakes
            if name not in finding.rivals
        ]
        return list(dict.fromkeys(certain))

    @property
    def notes(self) -> list[str]:
        """What is worth knowing, but costs nothing."""
        trace, findings = self._last.trace, self.findings
        notes = []
        if trace.note:
            notes.append(trace.note)
        if trace.said("redirected"):
            notes.append(REDIRECTED)
        for name in trace.said("lent"):
            notes.append(f"{name} is missing, so the assignment's dictionary was used instead.")
        printed_own_results = findings[RUN].passed and not trace.plan.stand_ins
        if trace.stop and printed_own_results and trace.stop != findings[SKLEARN]:
            notes.append(_late_failure_note(trace.stop))
        return [*dict.fromkeys(notes), *self._given_notes]

    @property
    def blockers(self) -> list[Blocker]:
        """Why a person must look, apart from what the environment lacks."""
        failed = {stage: found for stage, found in self.findings.items() if not found.passed}
        blockers = []
        for finding in failed.values():
            if wanted := wanted_from_author(finding.crash):
                blockers.append(wanted)
        lent = self._first.trace.said("lent")
        if lent and failed.keys() - {SKLEARN}:
            blockers.append(Cause.MISSING_FILE.blocker(name=quoted(lent[0])))
        skipped = {stage: found for stage, found in failed.items() if found.verdict == "skipped"}
        if skipped and self._timeouts >= MOST_TIMEOUTS:
            blockers.append(Cause.HANGS.blocker(skipped=", ".join(skipped)))
        if blockers:
            return list(dict.fromkeys(blockers))
        return [
            finding.blocker or Cause.NOT_FOLLOWED.blocker(stage=stage, reason=finding.message)
            for stage, finding in skipped.items()
        ]

    def run(
        self, exam: Exam | Corpus, plan: Plan, conventions: DataConventions | None = None
    ) -> Judge:
        if not isinstance(exam, Exam):
            exam = Exam(exam, self._exam.rules, is_secret=False)
        trace = launch(self._program, exam.corpus, exam.rules.dictionary, plan)
        if trace.lost_seconds:
            self._timeouts += 1
        self.absent |= dict(trace.said("absent"))
        judged = judge(trace, exam, self._source, conventions)
        judged.findings |= undefined_functions(judged)
        return judged

    def _first_run(self, wordier: Callable[[], Exam]) -> Judge:
        """Run as it is. If it may count on another order of files or on more words, try those."""
        best = self.run(self._exam, Plan())
        fair = {stage: fair_finding(stage, best, None) for stage in best.findings}
        if self._shows_a_lack(fair) or self._timeouts:
            return best
        swapped = any(SWAPPED in found.mistakes for found in best.findings.values())
        misloaded = best.findings.get(LOAD, UNREACHED).verdict == "wrong"
        is_stuck = not best.passes(LOAD) and bool(best.trace.stop)
        if best.trace.said("listed") and (swapped or misloaded or is_stuck):
            best = max(best, self.run(self._exam, Plan(reverse=True)), key=Judge.merit)
        if may_want_more_words(best, len(self._exam.rules.dictionary)):
            exam = wordier()
            other = self.run(exam, best.trace.plan)
            if other.merit() > best.merit():
                best, self._exam = other, exam
        return best

    def _shows_a_lack(self, findings: dict[str, Finding]) -> bool:
        failed = (finding for finding in findings.values() if not finding.passed)
        return any(self._lacks(finding.crash) for finding in failed if finding.crash)

    def _settle(self, judged: Judge) -> Judge:
        """Run until no more can be learnt. A stage keeps the first finding that is fair to it."""
        earlier: dict[str, Finding] = {}
        while True:
            trace, plan = judged.trace, judged.trace.plan
            fresh = {
                stage: fair_finding(stage, judged, earlier.get(stage))
                for stage in judged.findings
                if stage not in self.evidence
            }
            earlier = judged.findings | earlier
            findings = self.findings | fresh
            culprit = find_culprit(findings, fresh, plan) if trace.said("found") else None
            if self._reads_nothing(findings, culprit):
                fresh |= dict.fromkeys(AFTER_LOADING, NOTHING_READ)
                fresh[RUN] = earlier[RUN]
                culprit = None
            is_out_of_tries = self._timeouts >= MOST_TIMEOUTS or len(plan.skip) > MOST_SKIPS
            can_change_plan = bool(culprit or trace.fatal_line)
            done = is_out_of_tries or self._shows_a_lack(fresh) or not can_change_plan
            blamed = RUN if trace.fatal_line else culprit
            for stage, finding in fresh.items():
                if done or stage == blamed or _is_final(stage, finding, culprit):
                    self.evidence[stage] = Observed(finding, self._exam, plan)
            if done or len(self.evidence) == len(STAGES):
                return judged
            if trace.fatal_line:
                judged = self.run(self._exam, plan._replace(skip=(*plan.skip, trace.fatal_line)))
            elif culprit:
                judged = self._replace(culprit, judged)

    def _reads_nothing(self, findings: dict[str, Finding], culprit: str | None) -> bool:
        """Whether transfer and loadData each fail by themselves, and before opening any review.

        Such a program is the blank template, as far as any run can show.
        """
        verdicts = {findings[TRANSFER].verdict, findings[LOAD].verdict}
        both_fail = culprit == LOAD and verdicts <= {"crashed", "bad-format"}
        crash = findings[LOAD].crash
        is_unwritten = not crash or crash.kind in UNWRITTEN_CRASHES
        return both_fail and is_unwritten and not self._first.trace.has_read_reviews

    def _replace(self, culprit: str, judged: Judge) -> Judge:
        """Go on with the stand-in under which most stages pass."""
        runs, plan = [], judged.trace.plan
        users = [stage for stage in SOURCES if culprit in SOURCES[stage] and stage != SKLEARN]
        for value in stand_ins(culprit, judged, self._exam):
            changed = plan._replace(stand_ins={**plan.stand_ins, culprit: value})
            run = self.run(self._exam, changed)
            runs.append(run)
            found = [run.findings.get(stage, UNREACHED) for stage in users]
            fits = not any(map(may_misfit, found))
            if run.trace.lost_seconds or fits or (culprit == TRANSFER and run.passes(LOAD)):
                break
        return max(runs, key=Judge.merit)

    def _look_for_underflow(self) -> None:
        """Name a crash on a product of 0, if cutting the long reviews short ends it."""
        stage = TEST["multinomial"]
        crash = self.findings[stage].crash
        if crash and crash.kind in ("ValueError", "ZeroDivisionError"):
            finding, exam, plan = self.evidence[stage]
            short = {name: text[:SHORT_REVIEW_CHARACTERS] for name, text in exam.corpus.items()}
            if self.run(short, plan, self.conventions).passes(stage):
                self.evidence[stage] = Observed(replace(finding, mistakes=("no-logs",)), exam, plan)

    def add(self, exam: Exam) -> None:
        """Run on other reviews, such as the course's. Tokenisers may differ there at no cost."""
        plan = self._last.trace.plan
        if plan.stand_ins or self._timeouts or self._shows_a_lack(self.findings):
            return
        judged, plain = self.run(exam, plan, self.conventions), is_plain(exam.corpus)
        notes, failed = set(), False
        for stage in (*SOURCES, RUN):
            finding, before = judged.findings.get(stage, UNREACHED), self.findings[stage]
            if finding.verdict in ("timeout", "memory", "output-limit"):
                notes.add("On the given reviews, the program did not finish within the limits.")
                failed = True
            elif finding.verdict == "wrong" and stage in (TRANSFER, LOAD) and not plain:
                notes.add("On the given reviews, the counts differ from the reference's.")
            elif finding.verdict not in ("passed", "skipped"):
                may_be_inherited = failed and (
                    finding.verdict != "wrong" or stage in (RUN, SKLEARN)
                )
                is_new_fault = before.passed and not may_be_inherited
                shows_old_fault = before.verdict == finding.verdict and plain and finding.example
                if is_new_fault or shows_old_fault:
                    self.evidence[stage] = Observed(_with_names_of(before, finding), exam, plan)
                failed = True
        self._given_notes = sorted(notes)


def _late_failure_note(stop: Finding) -> str:
    if stop.crash and stop.crash.kind:
        return f"After printing its results, the program ends with {stop.message}."
    return f"The program prints its results, but does not end normally. {stop.message}"


def _is_final(stage: str, finding: Finding, culprit: str | None) -> bool:
    """Whether a stand-in for the culprit could not change the finding."""
    if finding.passed or finding.blocker:
        return True
    may_come_right = stage in (RUN, SKLEARN) or (stage == LOAD and culprit == TRANSFER)
    return finding.verdict == "wrong" and not may_come_right


def _with_names_of(before: Finding, finding: Finding) -> Finding:
    """Give a finding the mistakes that were named before, if there are any."""
    if not before.mistakes:
        return finding
    return replace(
        finding, mistakes=before.mistakes, rivals=before.rivals, is_reproduced=before.is_reproduced
    )
