"""Check another program's saved answers for a table, and say whose convention they follow."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from nbexact.assignments.conventions import CONVENTIONS
from nbexact.assignments.explain import explain_row
from nbexact.assignments.output import class_text
from nbexact.assignments.table import Table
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
from nbexact.files import Row, StrPath, read_rows


def check_table(
    train: StrPath,
    target: str,
    test: StrPath,
    output: StrPath,
    convention: str = "plain",
    tolerance: float | None = None,
) -> Report:
    """Judge `class,probability` lines under one convention, and try the others if they fail."""

    def followed() -> list[str]:
        names = []
        for name in CONVENTIONS:
            with suppress(InputError):
                names += [name] * _follows(Table(train, target, name), test, output, tolerance)
        return names

    try:
        report = _judge(Table(train, target, convention), test, output, tolerance)
    except InputError as error:
        if not followed():
            raise
        finding = Finding("undefined", convention, str(error), {"test": str(test)})
        report = Report(str(output), findings=[finding])
    if not report.agrees:
        names = report.extra["conventions"] = followed()
        report.notes += [
            f"It follows --convention {name}, which {CONVENTIONS[name].summary}." for name in names
        ] or ["No known convention reproduces this output."]
    return report


def _key(table: Table, test: StrPath, rows: Sequence[Row]) -> Iterator[Expected]:
    for line, row in rows:
        with table.answering(row, test, line):
            yield expected_answer(table.classifier, row)


def _follows(table: Table, test: StrPath, output: StrPath, fixed: float | None) -> bool:
    rows = table.test_rows(test)
    printed = _read(output, table, len(rows))
    tolerance = tolerance_for([printed], fixed)
    pairs = zip(_key(table, test, rows), printed.answers, strict=True)
    return not printed.problem and all(judge(*pair, tolerance).passed for pair in pairs)


def _judge(table: Table, test: StrPath, output: StrPath, fixed: float | None) -> Report:
    rows = table.test_rows(test)
    key = [*_key(table, test, rows)]
    printed = _read(output, table, len(rows))
    if printed.problem:
        finding = Finding(printed.failure, str(output), printed.problem, {"test": str(test)})
        return Report(str(output), findings=[finding])

    _, judgements, worst = judge_output(key, printed, tolerance_for([printed], fixed))
    failed = [number for number, judgement in enumerate(judgements) if not judgement.passed]
    findings = [
        Finding(
            judgements[n].kind,
            f"{test}:{rows[n][0]}",
            difference(n, key[n], printed, judgements[n]),
            dict(zip(table.features, rows[n][1], strict=True)),
            judgements[n],
        )
        for n in sorted(failed, key=lambda n: judgements[n].severity, reverse=True)
    ]
    report = Report(str(output), judgements, findings)
    if findings:
        worked = explain_row(table.classifier, rows[worst][1])
        report.example = titled(f"The calculation for row {worst + 1}:", worked)
    return report


def _read(path: StrPath, table: Table, rows: int) -> Printed:
    """Read the answers as R, pandas or a spreadsheet saves them, below any title and header."""
    classes = table.classifier.counts.classes
    names = {spelling.casefold(): c for c in classes for spelling in (c, class_text(c))}
    lines: list[str] = []
    started = False
    for line, cells in read_rows(path)[0]:
        cells = [cell.strip() for cell in cells if cell.strip()]
        cells = cells[len(cells) == 3 and cells[1].casefold() in names :]  # A row name.
        label = names.get(cells[0].casefold()) if cells else None
        started = started or bool(label or (cells and read_number(cells[-1])))
        lines += [""] * (line - 1 - len(lines))
        if started and cells:
            lines.append(f"{label or cells[0]},{' '.join(cells[1:])}")
    return read_output("\n".join(lines), {name: name for name in classes}, rows)
