"""Check another program's saved answers for a table, and say whose convention they follow."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from nbexact.assignments.classes import key_of
from nbexact.assignments.conventions import CONVENTIONS
from nbexact.assignments.table import Question, Table
from nbexact.check.compare import Expected, judge
from nbexact.check.finding import Finding
from nbexact.check.lines import (
    Printed,
    difference,
    expected_answer,
    judge_output,
    read_number,
    read_output,
    tolerance_for,
)
from nbexact.check.report import Report, titled
from nbexact.errors import InputError
from nbexact.files import StrPath
from nbexact.grid import read_grid
from nbexact.model.answers import Answers
from nbexact.model.counts import UNKNOWN
from nbexact.model.explain import explain_row, plain_number
from nbexact.model.output import class_text


def check_table(
    question: Question, test: StrPath, output: StrPath, tolerance: float | None = None
) -> Report:
    """Judge `class,probability` lines under one convention, and try the others if they fail."""

    def followed() -> list[str]:
        names = []
        for name in CONVENTIONS:
            with suppress(InputError):
                if _follows(
                    Table(question._replace(convention=name)).test(test), output, tolerance
                ):
                    names.append(name)
        return names

    try:
        table = Table(question)
        report = _judge(table.test(test), test, output, tolerance)
    except InputError as error:
        if not followed():
            raise
        finding = Finding("undefined", question.convention, str(error), {"test": str(test)})
        report = Report(str(output), findings=[finding])
    if not report.agrees:
        names = report.extra["conventions"] = followed()
        report.notes += [
            f"It follows --convention {name}, which {CONVENTIONS[name]['summary']}."
            for name in names
        ] or ["No known convention reproduces this output."]
    return report


def _key(answers: Answers) -> Iterator[Expected]:
    for row in answers.rows:
        with answers.answering(row):
            yield expected_answer(answers.classifier, answers.examples.row(row))


def _follows(answers: Answers, output: StrPath, fixed: float | None) -> bool:
    printed = _read(output, answers)
    tolerance = tolerance_for([printed], fixed)
    pairs = zip(_key(answers), printed.answers, strict=True)
    return not printed.problem and all(judge(*pair, tolerance).passed for pair in pairs)


def _judge(answers: Answers, test: StrPath, output: StrPath, fixed: float | None) -> Report:
    classifier, examples = answers.classifier, answers.examples
    key, printed = [*_key(answers)], _read(output, answers)
    if printed.problem:
        finding = Finding(printed.failure, str(output), printed.problem, {"test": str(test)})
        return Report(str(output), findings=[finding])

    _, judgements, worst = judge_output(key, printed, tolerance_for([printed], fixed))
    failed = [number for number, judgement in enumerate(judgements) if not judgement.passed]
    names = [column.name for column in classifier.counts.columns]
    findings = [
        Finding(
            judgements[n].kind,
            f"{test}:{examples.places[n][1]}",
            difference(n, key[n], printed, judgements[n]),
            dict(zip(names, map(_cell, examples.row(n)), strict=True)),
            judgements[n],
        )
        for n in sorted(failed, key=lambda n: judgements[n].severity, reverse=True)
    ]
    report = Report(str(output), judgements, findings)
    if findings:
        worked = explain_row(classifier, examples.row(worst))
        report.example = titled(f"The calculation for row {worst + 1}:", worked)
    return report


def _cell(value: str | Fraction | None) -> str:
    return plain_number(value) if isinstance(value, Fraction) else value or UNKNOWN


def _read(path: StrPath, answers: Answers) -> Printed:
    """Read the answers as R, pandas or a spreadsheet saves them, below any title and header."""
    classes, grid = answers.classifier.classes, read_grid(path)
    names = {key_of(spelling): c for c in classes for spelling in (c, class_text(c))}
    lines: list[str] = []
    started = False
    for line, cells in zip(grid.lines, grid.rows, strict=True):
        cells = [cell.strip() for cell in cells if cell.strip()]
        has_row_name = len(cells) == 3 and key_of(cells[1]) in names
        if has_row_name:
            cells = cells[1:]
        label = names.get(key_of(cells[0])) if cells else None
        started = started or bool(label or (cells and read_number(cells[-1])))
        lines += [""] * (line - 1 - len(lines))
        if started and cells:
            lines.append(f"{label or cells[0]},{' '.join(cells[1:])}")
    return read_output("\n".join(lines), {name: name for name in classes}, len(answers.rows))
