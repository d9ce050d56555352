"""Judge every stage of a program, however it fails, so that one mistake costs one stage.

When a function crashes, or returns what later ones cannot work with, the program runs again with
a stand-in for it. What stops us through no fault in the mathematics is an obstacle, not a failure.
"""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from nbexact.assignments.reviews.vocabulary import Vocabulary
from nbexact.check.reviews import models, obstacles
from nbexact.check.reviews.findings import (
    LOAD,
    RUN,
    SKLEARN,
    SOURCES,
    STAGES,
    TEST,
    TRAIN,
    TRANSFER,
    Finding,
)
from nbexact.check.reviews.judge import Judge, Standard, failures, judge
from nbexact.check.reviews.trace import Program, launch
from nbexact.check.reviews.values import Data, Style
from nbexact.corpus.reviews import PARTS, TESTING, Corpus

PATIENCE = 30
"""Seconds lost to timeouts, after which the stages that are left are skipped."""
FINAL = ("passed", "wrong")
UNREACHED = Finding("skipped", "It was not reached.")
MISFIT = re.compile("(Type|Index|Key|Attribute|Value)Error")
"""How a right function fails on data in a form that it does not expect."""
NOT_PLAIN = re.compile(r"[^a-z?! \n]|\S[?!]|[?!]\S")


class Examination:
    """The findings for all stages, the corpus that each comes from, and what else to tell."""

    def __init__(
        self, program: Program, corpus: Corpus, standard: Standard, given: Corpus | None = None
    ) -> None:
        self.program, self.corpus, self.standard = program, corpus, standard
        self.source = program.path.read_bytes().decode("utf-8-sig", "replace")
        self.plan: dict[str, Any] = {"stand_ins": {}, "skip": []}
        self.findings: dict[str, Finding] = {}
        self.lost: list[float] = []
        self.first = judged = self.run(corpus)
        if judged.trace.said("listed") and self._is_topsy_turvy(judged):
            other = self.run(corpus, reverse=True)
            if failures(other) < failures(judged):
                self.first, self.plan["reverse"] = other, True
        self.plans = dict.fromkeys(STAGES, self.plan)
        self.last = self._settle(self.first)
        self.findings = {stage: self.findings.get(stage, UNREACHED) for stage in STAGES}
        self.corpora = dict.fromkeys(STAGES, corpus)
        self.notes = obstacles.notes(self.last.trace, self.findings)
        if given and not self.lost:
            self._add(given)

    def run(self, corpus: Corpus, style: Style | None = None, **changes: Any) -> Judge:
        trace = launch(self.program, corpus, self.standard.dictionary, **self.plan | changes)
        self.lost += [trace.lost_seconds] * bool(trace.lost_seconds)
        judged = judge(trace, corpus, self.standard, self.source, style)
        judged.findings |= obstacles.undefined(trace)
        return judged

    @property
    def mistakes(self) -> list[str]:
        return [*dict.fromkeys(name for found in self.findings.values() for name in found.mistakes)]

    @property
    def obstacles(self) -> list[str]:
        """Why a person must look, and what they can do."""
        return obstacles.find(self.findings, self.first, self.source)

    @staticmethod
    def _is_topsy_turvy(judged: Judge) -> bool:
        """Whether the program may expect the system to list pos before neg."""
        swapped = any("thetas-swapped" in found.mistakes for found in judged.findings.values())
        return swapped or judged.findings.get(LOAD, UNREACHED).verdict == "wrong"

    def _settle(self, judged: Judge) -> Judge:
        earlier: dict[str, Finding] = {}
        while True:
            current = {s: self._fair(s, judged, earlier) for s in judged.findings} | self.findings
            earlier |= judged.findings
            culprit = self._culprit(current)
            done = not culprit and not judged.trace.fatal_line
            done |= (len(self.lost) > 1 and sum(self.lost) > PATIENCE) or len(self.plan["skip"]) > 3
            for stage, finding in current.items():
                settled = finding.verdict in FINAL and (
                    stage not in (RUN, SKLEARN) or finding.verdict == "passed"
                )
                fatal = stage == RUN and judged.trace.fatal_line
                if stage not in self.findings and (done or settled or fatal or stage == culprit):
                    self.findings[stage], self.plans[stage] = finding, self.plan
            if done or len(self.findings) == len(STAGES):
                return judged
            if line := judged.trace.fatal_line:
                self.plan = self.plan | {"skip": [*self.plan["skip"], line]}
                judged = self.run(self.corpus)
            elif culprit:
                judged = self._replace(culprit, judged)

    def _culprit(self, current: dict[str, Finding]) -> str | None:
        """Return the first function that failed outright, or whose wrong answer blocks another."""
        blocked = [stage for stage, finding in current.items() if finding.verdict not in FINAL]
        blocked = [
            s
            for s in blocked
            if current[s].verdict in ("crashed", "skipped") and s not in self.findings
        ]
        for stage in SOURCES:
            verdict = current.get(stage, UNREACHED).verdict
            needed = any(stage in SOURCES.get(other, SOURCES) for other in blocked)
            failed = verdict not in ("passed", "skipped") and (needed or verdict != "wrong")
            if failed and stage not in self.plan["stand_ins"] and self.first.trace.said("found"):
                return stage
        return None

    def _fair(self, stage: str, judged: Judge, earlier: dict[str, Finding]) -> Finding:
        """Skip a stage whose failure may come from how we called it, or from what we gave it."""
        finding, replaced = judged.findings[stage], self.plan["stand_ins"]
        if stage == RUN and {*TRAIN.values(), *TEST.values()} <= {*replaced}:
            return Finding("wrong", "The program has no results of its own to print.")
        if finding.verdict not in ("crashed", "wrong") or finding == earlier.get(stage):
            return finding
        sources = [source for source in SOURCES.get(stage, ()) if source in replaced]
        direct = any(call.direct and call.failure for call in judged.trace.of(stage))
        fits = any(judged.findings.get(s, UNREACHED).verdict == "passed" for s in TRAIN.values())
        if (
            (sources and MISFIT.match(finding.detail))
            or (LOAD in sources and not fits and "thetas-swapped" in finding.mistakes)
            or (direct and re.match("TypeError.* argument", finding.detail))
            or (direct and judged.trace.stop and finding.detail.startswith("NameError"))
        ):
            return Finding("skipped", f"It could not be tried by itself: {finding.detail}")
        return finding

    def _replace(self, culprit: str, judged: Judge) -> Judge:
        """Go on with the stand-in under which most stages pass."""
        tried = []
        users = [stage for stage, sources in SOURCES.items() if culprit in sources]
        for value in self._stand_ins(culprit, judged):
            plan = self.plan | {"stand_ins": self.plan["stand_ins"] | {culprit: value}}
            tried.append((self.run(self.corpus, **plan), plan))
            found = [tried[-1][0].findings.get(stage) for stage in users if stage != SKLEARN]
            if not any(f and (f.verdict == "wrong" or MISFIT.match(f.detail)) for f in found):
                break
            if tried[-1][0].trace.lost_seconds:
                break
        judged, self.plan = max(tried, key=lambda pair: len(pair[0].findings) - failures(pair[0]))
        return judged

    def _stand_ins(self, stage: str, judged: Judge) -> Iterator[Any]:
        """Yield a right result for a function, in each form that the program may expect."""
        rows = {name: self._vector(text) for name, text in self.corpus.items()}
        if stage == TRANSFER:
            yield rows
        elif stage == LOAD:
            for turn, labels, first in product((0, 1), ((1, -1), (1, 0), ("pos", "neg")), (1, -1)):
                parts = [
                    [name for name in rows if name.startswith(part)][::-first] for part in PARTS
                ]
                tables = [np.array([rows[name] for name in part]) for part in parts]
                classes = [[labels["/neg/" in name] for name in part] for part in parts]
                yield [*((table.T if turn else table).tolist() for table in tables), *classes]
        elif model := next((model for model, name in TRAIN.items() if name == stage), None):
            names = [name for name in rows if not name.startswith(TESTING)]
            ours = Data(
                np.array([rows[n] for n in names], float), ["/pos/" in n for n in names], [], False
            )
            usable = judged.loading.data and (judged.loading.data[0].counts >= 0).all()
            data, style = (judged.loading.data[0], judged.style) if usable else (ours, Style())
            theta = models.floats(models.estimate(model, data, style))
            logs = "logs-as-theta" in self.findings[stage].mistakes
            yield from [theta.tolist(), np.log(theta).tolist()][logs:]
        else:
            tested = sum(name.startswith(TESTING) for name in rows)
            yield 0.625 if stage == SKLEARN else [[1] * tested, 0.625]

    def _vector(self, text: str) -> list[int]:
        counts = Vocabulary(self.standard.dictionary).document(text.split())
        return [counts[place] for place in range(len(self.standard.dictionary))]

    def _add(self, corpus: Corpus) -> None:
        """Run on other data too, such as the course's. Tokenisers may differ there at no cost."""
        plain = not any(map(NOT_PLAIN.search, corpus.values()))
        plan = self.plan | {"seconds": self.program.limits.seconds}
        judged = self.run(corpus, self.last.style, **plan)
        first_failure = next(
            (s for s in SOURCES if judged.findings.get(s, UNREACHED).verdict not in FINAL), None
        )
        for stage, finding in judged.findings.items():
            if finding.verdict in ("passed", "skipped") or stage in self.plan["stand_ins"]:
                continue
            blameless = any(
                self.findings[source].verdict != "passed" for source in SOURCES.get(stage, ())
            )
            if finding.verdict == "wrong" and stage in (TRANSFER, LOAD) and not plain:
                self.notes.append("On the given reviews, the counts differ from the reference's.")
            elif finding.verdict == "timeout":
                self.notes.append("On the given reviews, the program did not finish in time.")
            elif (
                finding.verdict == "wrong"
                and stage in SOURCES
                and stage != SKLEARN
                or (stage == (first_failure or RUN) and not blameless)
            ):
                names = self.findings[stage].mistakes or finding.mistakes
                self.findings[stage] = finding._replace(mistakes=names)
                self.corpora[stage], self.plans[stage] = corpus, plan
        self.notes = [*dict.fromkeys(self.notes)]
