"""An assignment file and its data become a Form. A table with no data gets invented records."""

from collections.abc import Sequence

from nbexact.assignment.column_cells import Texts
from nbexact.assignment.columns import Columns
from nbexact.assignment.exercise import read_columns
from nbexact.assignment.named_columns import Table
from nbexact.assignment.settings import KEYS, Settings
from nbexact.cases.case import Form, Record, file_names
from nbexact.cases.chance import Dice
from nbexact.cases.layout import Layout
from nbexact.cases.table_form import TableForm
from nbexact.cases.text_form import TextForm
from nbexact.errors import InputError
from nbexact.files import StrPath

INVENTED_NAMES = ("training.data", "test.data")
INVENTED_ROWS = 60
"""For each class."""
MAX_FEATURES = 10_000
_VALUES = {
    "bernoulli": ["0", "1"],
    "multinomial": ["0", "1", "2", "3", "5"],
    "gaussian": [f"{tenths / 10}" for tenths in range(10, 100)],
}


def read_form(settings: Settings, train: StrPath | None, test: StrPath | None) -> Form:
    data = settings["data"]
    if not train:
        if data["layout"] != "table" or not data["features"] or not data["classes"]:
            advice = "set it, or for a table set data.classes and data.features"
            raise InputError(settings["path"], f"data.train is not set; {advice}")
        return form_of_records(settings, _invented(settings))
    if data["layout"] != "table":
        return TextForm(settings, train, test)
    columns = read_columns(settings, train)
    test_table = columns.test_table(test) if test else None
    return TableForm(settings, columns, test_table, file_names(train, test))


def form_of_records(settings: Settings, records: Sequence[Record]) -> TableForm:
    """Return the form of a table that is written with commas, and that no file shows."""
    data, width = settings["data"], len(records[0].cells)
    word = "vote " if settings.get("assignment") == "votes" else "x"
    names = [f"{word}{number}" for number in range(1, width + 1)]
    if isinstance(data["categories"], dict) and len(data["categories"]) == width and data["header"]:
        names = list(data["categories"])
    columns = [Texts(cells) for cells in zip(*(record.cells for record in records), strict=True)]
    place, name = width, data["class"]
    if isinstance(name, int):
        place = name - 1 if name > 0 else width + 1 + name
        name = "class"
    names.insert(place, name)
    columns.insert(place, Texts([record.label for record in records]))
    table = Table(settings["path"], names, columns, range(1, len(records) + 1))
    layout = Layout(",".join(names) + "\n" if data["header"] else "")
    return TableForm(settings, Columns(settings, table), None, INVENTED_NAMES, layout)


def _invented(settings: Settings) -> list[Record]:
    """Each class leans towards some of each column's values."""
    data, model, dice = settings["data"], settings["model"], Dice("invented")
    if data["features"] > MAX_FEATURES:
        raise InputError(settings["path"], f"data.features is over the limit of {MAX_FEATURES:,}")
    values = _VALUES.get(model["kind"], data["categories"])
    choices = list(values.values()) if isinstance(values, dict) else [values] * data["features"]
    if not all(choices) or len(choices) != data["features"] or model["gaussian"]:
        advice = "set it, or use one kind of feature and set data.categories if it is categorical"
        raise InputError(settings["path"], f"data.train is not set; {advice}")
    unknown = [] if data["unknown"] == KEYS["data"]["unknown"].default else data["unknown"][:1]

    def cell(own: Sequence[str], leaning: float) -> str:
        if unknown and dice.chance(0.06):
            return str(unknown[0])
        return own[int(len(own) * dice.share() ** leaning)]

    records = []
    for label in data["classes"]:
        leanings = [4 ** (2 * dice.share() - 1) for _ in choices]
        records += [Record(label, (*map(cell, choices, leanings),)) for _ in range(INVENTED_ROWS)]
    return records
