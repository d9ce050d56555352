"""Write the answers in the format that was asked for."""

from nbexact.model.answers import Answers
from nbexact.model.markup import latex, markdown
from nbexact.model.output import Style, class_text
from nbexact.model.solution import solution

WORKED_FORMATS = {"markdown": markdown, "latex": latex}


def worked_solution(answers: Answers, style: Style) -> str:
    return WORKED_FORMATS[style.format](solution(answers, style.digits))


def table_output(answers: Answers, style: Style) -> str:
    """Write an answer for every row. In the default style, all rows are worked out at once."""
    if style != Style():
        return style.document(row_by_row(answers, style))
    names = [class_text(name) for name in answers.classifier.classes]
    pairs = zip(answers.winners, answers.probabilities(answers.winners), strict=True)
    return "".join(f"{names[label]},{probability}\n" for label, probability in pairs)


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
