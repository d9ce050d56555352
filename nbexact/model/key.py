"""Write the answers in the format that was asked for."""

from nbexact.model.answers import Answers
from nbexact.model.markup import latex, markdown
from nbexact.model.output import Style
from nbexact.model.solution import solution

WORKED_FORMATS = {"markdown": markdown, "latex": latex}


def worked_solution(answers: Answers, style: Style) -> str:
    return WORKED_FORMATS[style.format](solution(answers, style.digits))


def row_by_row(answers: Answers, style: Style, every_class: bool = False) -> list[str]:
    texts: dict[object, str] = {}
    rows = []
    for row in answers.rows:
        values = answers.examples.row(row)
        key = repr(values)
        if key not in texts:
            with answers.answering(row):
                texts[key] = style.answer(answers.classifier, values, every_class)
        rows.append(texts[key])
    return rows
