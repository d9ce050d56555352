"""Check another program's saved answers for a table, and say whose convention they follow."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from nbexact.assignment.classes import key_of
from nbexact.assignment.conventions import CONVENTIONS
from nbexact.assignment.table_options import Question, TableExercise
from nbexact.cases.case import NO_CHANGES
from nbexact.check.compare import Expected
from nbexact.check.diagnosis import Diagnosis, fewest
from nbexact.check.expected import expected_answer
from nbexact.check.finding import Finding
from nbexact.check.lines import Printed, Shape, Slot, read_number
from nbexact.check.marks import Marks
from nbexact.check.outputs import judge_output, tolerance_for
from nbexact.check.program.assignment import Assignment
from nbexact.check.program.keys import CaseKey
from nbexact.check.report import Report, errors, titled
from nbexact.check.variants.variant import Variant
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

    def fits(convention: Variant) -> bool:
        with suppress(InputError):
            answers = TableExercise(question._replace(convention=convention.reading)).test(test)
            return _judge(answers, test, output, tolerance).agrees
        return False

    def followed() -> list[str]:
        conventions = [Variant((name,), name, NO_CHANGES) for name in CONVENTIONS]
        return list(Diagnosis.of(fewest([conventions], fits)).names)

    table = None
    try:
        table = TableExercise(question)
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
        ]
        if table and not names:
            _name_mistakes(report, table, (question.train, test), output, tolerance)
    return report


def _name_mistakes(
    report: Report,
    table: TableExercise,
    files: tuple[StrPath, StrPath],
    output: StrPath,
    fixed: float | None,
) -> None:
    assignment = Assignment(table.settings, files)
    assert assignment.given
    printed = _read(output, assignment.shape, len(assignment.given.test))
    marks = Marks(assignment, [(CaseKey(assignment, assignment.given), printed)], fixed)
    report.mistakes, report.rivals = marks.mistakes, marks.rivals
    if not marks.diagnosis.names:
        report.notes.append("No known convention or mistake reproduces this output.")


def _key(answers: Answers) -> Iterator[Expected]:
    for row in answers.rows:
        posterior = answers.posterior(row)
        yield expected_answer(answers.classifier, answers.examples.row(row), posterior)


def _judge(answers: Answers, test: StrPath, output: StrPath, fixed: float | None) -> Report:
    classifier, examples = answers.classifier, answers.examples
    shape = Shape([Slot("class"), ",", Slot("probability")], [], classifier.classes)
    key, printed = [*_key(answers)], _read(output, shape, len(answers.rows))
    if printed.problem:
        finding = Finding(printed.failure, str(output), printed.problem, {"test": str(test)})
        return Report(str(output), findings=[finding])

    def difference(row: int) -> str:
        label, shares, *_ = key[row]
        sizes = errors(judgements[row]) if judgements[row].kind == "error" else ""
        return f"row {row + 1} should be {label},{shares[label]!r}, not {printed.texts[row]}{sizes}"

    judgements = judge_output(shape, key, printed, tolerance_for([printed], fixed))
    failed = [number for number, judgement in enumerate(judgements) if not judgement.passed]
    failed.sort(key=lambda n: judgements[n].severity, reverse=True)
    names = [column.name for column in classifier.counts.columns]
    findings = [
        Finding(
            judgements[n].kind,
            f"{test}:{examples.places[n][1]}",
            difference(n),
            dict(zip(names, map(_cell, examples.row(n)), strict=True)),
            judgements[n],
        )
        for n in failed
    ]
    report = Report(str(output), judgements, findings)
    if failed:
        worst = failed[0]
        worked = explain_row(classifier, examples.row(worst))
        report.example = titled(f"The calculation for row {worst + 1}:", worked)
    return report


def _cell(value: str | Fraction | None) -> str:
    return plain_number(value) if isinstance(value, Fraction) else value or UNKNOWN


def _read(path: StrPath, shape: Shape, rows: int) -> Printed:
    """Read the answers as R, pandas or a spreadsheet saves them, below any title and header."""
    classes, grid = shape.classes, read_grid(path)
    names = {key_of(spelling): c for c in classes for spelling in (c, class_text(c))}
    lines: list[str] = []
    started = False
    for line, cells in zip(grid.lines, grid.rows, strict=True):
        cells = [cell.strip() for cell in cells if cell.strip()]
        has_row_name = len(cells) == 3 and key_of(cells[1]) in names
        if has_row_name:
            cells = cells[1:]
        label = names.get(key_of(cells[0])) if cells else None
        is_answer = label or (cells and read_number(cells[-1]))
        if is_answer:
            started = True
        lines += [""] * (line - 1 - len(lines))
        if started and cells:
            lines.append(f"{label or cells[0]},{' '.join(cells[1:])}")
    return shape.read("\n".join(lines), rows)
