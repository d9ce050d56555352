"""Put an estimator through the problems, name its convention, and shrink what it fails."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan
from typing import NamedTuple

from nbexact.check.compare import MOST_HIDDEN, Answer, Expected, Judgement, Tolerance, judge
from nbexact.check.diagnosis import MOST_MISTAKES, Diagnosis, fewest
from nbexact.check.estimator.problems import Problem, close_call_problems, problems
from nbexact.check.estimator.reference import SETTINGS, Reference, task_for
from nbexact.check.estimator.subject import Local, Remote, Reply
from nbexact.check.finding import Finding
from nbexact.check.marks import FEW_WRONG_LABELS
from nbexact.check.program.contrast import SAFE_MARGIN
from nbexact.check.report import Report, errors, titled
from nbexact.check.shrink import Budget, shrink
from nbexact.check.variants.catalogue import Catalogue
from nbexact.check.variants.simulation import Batch
from nbexact.check.variants.variant import Same, Variant

CLOSE_CALLS = 60
SHRINK_TRIALS, SHRINK_SECONDS = 2000, 1.5


class Answered(NamedTuple):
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
        self._catalogue = Catalogue(task_for(model, subject.defaults))

    def report(self, seed: int) -> Report:
        subject, chosen = self.subject, list(problems(self.model, seed))
        if not subject.has_probabilities:
            chosen += map(self._with_close_calls, close_call_problems(self.model, seed))
        results = [
            self._try(problem)
            for problem in chosen
            if subject.alive and problem.parameters.keys() <= subject.defaults.keys()
        ]
        failed = sorted(
            (answered for answered in results if answered.fault), key=_severity, reverse=True
        )
        budget = Budget(SHRINK_TRIALS, SHRINK_SECONDS)
        small = [self._shrunk(answered, budget) for answered in failed]
        report = Report(
            self.subject.name,
            [judgement for answered in results for judgement in answered.judgements],
            [*map(_finding, small)],
            notes=[f"{len(results) - len(failed)} of {len(results)} problems pass."],
        )
        if not subject.has_probabilities:
            report.notes.append("It has no predict_proba, so only its labels were checked.")
        if any(answered.fault and answered.judgements for answered in results):
            self._name_mistakes(report, [answered for answered in results if answered.judgements])
        if small:
            report.example = titled("An input that shows it:", self._code(small[0].problem))
        return report

    def _reference(self, problem: Problem) -> Reference:
        return Reference(self.model, problem, self.subject.defaults)

    def _with_close_calls(self, problem: Problem) -> Problem:
        """Keep the queries whose label a small mistake would change."""
        batch = self._reference(problem).batch(problem.queries)
        [right] = self._catalogue.variants(0)
        margins = {tuple(q): batch.guess(right, n).margin for n, q in enumerate(problem.queries)}
        clear = [query for query, margin in margins.items() if margin > SAFE_MARGIN]
        closest = sorted(clear, key=margins.__getitem__)[:CLOSE_CALLS]
        return problem._replace(queries=list(map(list, closest)))

    def _judged(self, problem: Problem, key: Sequence[Expected], reply: Reply) -> Answered:
        """A class may work in float32 when it is given float32."""
        default = MOST_HIDDEN if problem.float32 else None
        tolerance = Tolerance(default if self.tolerance is None else self.tolerance)
        key = [answer._replace(margin=default or 0) for answer in key]
        pairs = zip(key, reply.answers, strict=False)
        return Answered(problem, key, reply, [judge(*pair, tolerance) for pair in pairs])

    def _try(self, problem: Problem) -> Answered:
        """Ask only the queries that have an answer."""
        answer = self._reference(problem).answer
        pairs = [(query, own) for query in problem.queries if (own := answer(query))]
        problem = problem._replace(queries=[query for query, _ in pairs])
        reply = self.subject(problem) if pairs and self.subject.alive else Reply([])
        return self._judged(problem, [own for _, own in pairs], reply)

    def _name_mistakes(self, report: Report, results: Sequence[Answered]) -> None:
        """If ordinary data fails, leave out the failed edges, which may have other causes."""
        is_ordinary = any(answered.fault and answered.problem.ordinary for answered in results)
        evidence = list(results)
        if is_ordinary:
            evidence = [
                answered for answered in results if answered.problem.ordinary or not answered.fault
            ]
        evidence.sort(key=lambda answered: (not answered.fault, _size(answered)))
        batches = [self._reference(own.problem).batch(own.problem.queries) for own in evidence]
        wrong = sum(not j.passed for answered in evidence for j in answered.judgements)
        is_enough = is_ordinary and (self.subject.has_probabilities or wrong > FEW_WRONG_LABELS)

        def fits(variant: Variant) -> bool:
            return all(self._fits(variant, *pair) for pair in zip(evidence, batches, strict=True))

        most_mistakes = MOST_MISTAKES if is_enough else 1
        fitting = fewest(map(self._catalogue.variants, range(most_mistakes + 1)), fits)
        diagnosis = Diagnosis.of(fitting)
        advice = {
            name: self._catalogue.advice(name, next(v for v in fitting if name in v.mistakes))
            for name in diagnosis.names
        }
        report.mistakes = {name: advice[name] for name in diagnosis.mistakes}
        report.rivals = {name: advice[name] for name in diagnosis.rivals}
        if advice:
            report.notes.append("This check uses scikit-learn's formulas.")
        elif is_ordinary:
            report.notes.append("No known convention reproduces its answers on ordinary data.")

    def _fits(self, variant: Variant, answered: Answered, batch: Batch) -> bool:
        variant = _obeying_parameters(variant, answered.problem)
        key, answers = [], []
        for row, (exact, answer) in enumerate(
            zip(answered.key, answered.reply.answers, strict=True)
        ):
            guess = batch.guess(variant, row)
            is_nan = any(map(isnan, answer.probabilities.values()))
            if is_nan and (guess.met_zero or batch.simulator.has_zero(variant)):
                continue
            shares = {str(label): share for label, share in enumerate(guess.shares)}
            label = str(guess.winner or 0)
            key.append(Expected(label, shares, 2 * exact.loss))
            answers.append(answer)
        judged = self._judged(answered.problem, key, Reply(answers))
        return all(own.passed or _is_the_same_sum(own, variant) for own in judged.judgements)

    def _shrunk(self, failure: Answered, budget: Budget) -> Answered:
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
            answered = self._try(whole._replace(x=x, y=y, queries=queries))
            if answered.fault != failure.fault:
                return False
            best = answered
            return True

        rows, columns = [*range(len(whole.x))], [*range(len(whole.x[0]))]
        if self.subject.alive:
            columns = shrink(columns, lambda kept: fails(rows, kept), budget)
            shrink(rows, lambda kept: fails(kept, columns), budget)
        return best

    def _code(self, problem: Problem) -> str:
        arguments = ", ".join(f"{name}={value}" for name, value in problem.parameters.items())
        dtype = ', "float32"' if problem.float32 else ""
        x, queries = (f"numpy.array({part}{dtype})" for part in (problem.x, problem.queries))
        if len(x) > 2000:
            return f"{len(problem.x)} rows of {len(problem.x[0])} columns; --format json holds them"
        method = "predict_proba" if self.subject.has_probabilities else "predict"
        return (
            f"model = {self.subject.name.rpartition(':')[2]}({arguments})\n"
            f"model.fit({x}, numpy.array({_labels(problem)}))\nmodel.{method}({queries})"
        )


def _obeying_parameters(variant: Variant, problem: Problem) -> Variant:
    """A parameter that a problem gives is obeyed, unless the mistake is in how it is used."""
    used = {value.key for value in variant.changes.values() if isinstance(value, Same)}
    given = {SETTINGS[name] for name in problem.parameters} - used
    kept = {key: value for key, value in variant.changes.items() if key not in given}
    if len(kept) == len(variant.changes):
        return variant
    return replace(variant, changes=frozendict(kept))


def _is_the_same_sum(judgement: Judgement, variant: Variant) -> bool:
    """Joint probabilities do not add up to 1, but they can still be the variant's own."""
    is_joint = judgement.kind == "sum" and not variant.habits.normalised
    return is_joint and judgement.relative < 1e-9


def _size(answered: Answered) -> int:
    return len(answered.problem.x) * len(answered.problem.x[0])


def _labels(problem: Problem) -> list[int]:
    return [label + problem.first_label for label in problem.y]


def _severity(answered: Answered) -> tuple[int, int]:
    """Rank by kind, and then put the smaller problem first."""
    rank = answered.judgements[answered.row].severity[0] if answered.judgements else 1
    return rank, -_size(answered)


def _finding(answered: Answered) -> Finding:
    problem = answered.problem
    shown = {"X": problem.x, "y": _labels(problem), "queries": problem.queries}
    record = shown | {"parameters": problem.parameters, "float32": problem.float32}
    where = problem.name + "".join(f", {k}={v}" for k, v in problem.parameters.items())
    if not answered.judgements:
        return Finding(answered.fault, where, answered.reply.problem, record)
    worst = answered.judgements[answered.row]
    expected = _described(answered.key[answered.row], problem)
    actual = _described(answered.reply.answers[answered.row], problem)
    sizes = errors(worst) if answered.fault == "error" else ""
    return Finding(
        answered.fault, where, f"expected {expected}, got {actual}{sizes}", record, worst
    )


def _described(answer: Expected | Answer, problem: Problem) -> str:
    text = f"class {int(answer.label) + problem.first_label}"
    if shares := answer.probabilities:
        text += f" with {[shares[label] for label in sorted(shares)]}"
    return text
