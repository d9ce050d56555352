"""Put an estimator through the problems, name its convention, and shrink what it fails."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

from nbexact.check.compare import MOST_HIDDEN, Expected, Judgement, Tolerance, judge
from nbexact.check.estimator.problems import Problem, problems
from nbexact.check.estimator.reference import CONVENTIONS, Formulas, answers
from nbexact.check.estimator.subject import Local, Remote, Reply
from nbexact.check.finding import Finding
from nbexact.check.report import Report, errors, titled
from nbexact.check.shrink import Budget, shrink

SHRINK_TRIALS, SHRINK_SECONDS = 2000, 1.5


class Trial(NamedTuple):
    problem: Problem
    key: Sequence[Expected]
    reply: Reply
    judgements: Sequence[Judgement]

    @property
    def row(self) -> int:
        return max(range(len(self.judgements)), key=lambda row: self.judgements[row].severity)

    @property
    def fault(self) -> str:
        """The worst kind of failure, or nothing."""
        if self.reply.failure or all(judgement.passed for judgement in self.judgements):
            return self.reply.failure
        return self.judgements[self.row].kind


class Examiner:
    def __init__(self, subject: Local | Remote, model: str, tolerance: float | None) -> None:
        self.subject, self.model, self.tolerance = subject, model, tolerance

    def report(self, seed: int) -> Report:
        trials = [
            self._try(problem)
            for problem in problems(self.model, seed)
            if self.subject.alive and problem.parameters.keys() <= self.subject.defaults.keys()
        ]
        failed = sorted((trial for trial in trials if trial.fault), key=_severity, reverse=True)
        budget = Budget(SHRINK_TRIALS, SHRINK_SECONDS)
        small = [self._shrunk(trial, budget) for trial in failed]
        report = Report(
            self.subject.name,
            [judgement for trial in trials for judgement in trial.judgements],
            [*map(_finding, small)],
            notes=[f"{len(trials) - len(failed)} of {len(trials)} problems pass."],
        )
        ordinary = [trial for trial in trials if trial.problem.ordinary]
        if any(trial.fault for trial in ordinary):
            names = self._convention(ordinary + [trial for trial in trials if not trial.fault])
            report.mistakes = {name: CONVENTIONS[name].description for name in names}
            report.notes.append(
                "That is a convention other than scikit-learn's, whose formulas this check uses."
                if names
                else "No known convention reproduces its answers on ordinary data."
            )
        if small:
            report.example = titled("An input that shows it:", self._code(small[0].problem))
        return report

    def _key(self, problem: Problem, **changes: Any) -> list[Expected | None]:
        settings: dict[str, Any] = {**self.subject.defaults, **changes, **problem.parameters}
        return answers(self.model, problem, Formulas(**settings))

    def _judged(self, problem: Problem, key: Sequence[Expected], reply: Reply) -> Trial:
        """A class may work in float32 when it is given float32."""
        default = MOST_HIDDEN if problem.float32 else None
        tolerance = Tolerance(default if self.tolerance is None else self.tolerance)
        key = [answer._replace(margin=default or 0) for answer in key]
        pairs = zip(key, reply.answers, strict=False)
        return Trial(problem, key, reply, [judge(*pair, tolerance) for pair in pairs])

    def _try(self, problem: Problem) -> Trial:
        """Ask only the queries that have an answer."""
        pairs = [pair for pair in zip(problem.queries, self._key(problem), strict=True) if pair[1]]
        problem = problem._replace(queries=[query for query, _ in pairs])
        reply = self.subject(problem) if pairs and self.subject.alive else Reply([])
        return self._judged(problem, [answer for _, answer in pairs if answer], reply)

    def _convention(self, trials: Sequence[Trial]) -> Sequence[str]:
        """Return the fewest conventions under which every trial passes."""

        def passes(trial: Trial, changes: dict[str, Any]) -> bool:
            key = self._key(trial.problem, **changes)
            return (
                all(key)
                and not self._judged(trial.problem, [*filter(None, key)], trial.reply).fault
            )

        for names in (*combinations(CONVENTIONS, 1), *combinations(CONVENTIONS, 2)):
            changes = {k: v for name in names for k, v in CONVENTIONS[name].changes.items()}
            if all(passes(trial, changes) for trial in trials):
                return names
        return ()

    def _shrunk(self, failure: Trial, budget: Budget) -> Trial:
        best, whole = failure, failure.problem
        if failure.judgements:
            whole = whole._replace(queries=[whole.queries[failure.row]])

        def fails(rows: list[int], columns: list[int]) -> bool:
            nonlocal best
            y = [whole.y[row] for row in rows]
            if not columns or {*y} != {*whole.y}:
                return False
            x = [[whole.x[row][column] for column in columns] for row in rows]
            queries = [[query[column] for column in columns] for query in whole.queries]
            trial = self._try(whole._replace(x=x, y=y, queries=queries))
            best = trial if trial.fault == failure.fault else best
            return best is trial

        rows, columns = [*range(len(whole.x))], [*range(len(whole.x[0]))]
        if self.subject.alive:
            columns = shrink(columns, lambda kept: fails(rows, kept), budget)
            shrink(rows, lambda kept: fails(kept, columns), budget)
        return best

    def _code(self, problem: Problem) -> str:
        arguments = ", ".join(f"{name}={value}" for name, value in problem.parameters.items())
        dtype = ', "float32"' * problem.float32
        x, queries = (f"numpy.array({part}{dtype})" for part in (problem.x, problem.queries))
        if len(x) > 2000:
            return f"{len(problem.x)} rows of {len(problem.x[0])} columns; --format json holds them"
        return (
            f"model = {self.subject.name.rpartition(':')[2]}({arguments})\n"
            f"model.fit({x}, numpy.array({_labels(problem)}))\nmodel.predict_proba({queries})"
        )


def _labels(problem: Problem) -> list[int]:
    return [label + problem.first_label for label in problem.y]


def _severity(trial: Trial) -> tuple[int, int]:
    """Rank by kind, and then put the smaller problem first."""
    rank = trial.judgements[trial.row].severity[0] if trial.judgements else 1
    return rank, -len(trial.problem.x) * len(trial.problem.x[0])


def _finding(trial: Trial) -> Finding:
    problem = trial.problem
    shown = {"X": problem.x, "y": _labels(problem), "queries": problem.queries}
    record = shown | {"parameters": problem.parameters, "float32": problem.float32}
    where = problem.name + "".join(f", {k}={v}" for k, v in problem.parameters.items())
    if not trial.judgements:
        return Finding(trial.fault, where, trial.reply.problem, record)
    worst = trial.judgements[trial.row]
    expected, actual = (
        f"class {int(label) + problem.first_label} with {[shares[c] for c in sorted(shares)]}"
        for label, shares in (trial.key[trial.row][:2], trial.reply.answers[trial.row])
    )
    sizes = errors(worst) if trial.fault == "error" else ""
    return Finding(trial.fault, where, f"expected {expected}, got {actual}{sizes}", record, worst)
