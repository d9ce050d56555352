import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from nbexact.grading.sheet import Sheet, table
from tests.grading.classes import rows

CELL = st.text(st.sampled_from(list('ab é,;\t"\r\n=\u2028')), max_size=5)


@given(
    st.lists(st.lists(CELL, min_size=4, max_size=4), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["", "\ufeff"]),
    st.data(),
)
def test_changing_a_cell_changes_nothing_else(tmp_path, cells, separator, mark, data):
    cells = [["Student", "ID", "Section", "HW"], *([["A", "1", "x", "2"]] * 50), *cells]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(cells)
    (path := tmp_path / "sheet.csv").write_bytes((mark + text.getvalue()).encode())
    sheet = Sheet(path)
    assert sheet.text() == mark + text.getvalue()
    row, column = data.draw(st.integers(51, len(cells) - 1)), data.draw(st.integers(0, 3))
    cells[row][column] = data.draw(CELL)
    sheet.change(row, column, cells[row][column])
    assert rows(sheet.text().removeprefix(mark), separator) == cells


@given(st.lists(st.text(max_size=4) | st.sampled_from([" =1", "\t=1", "\r@a"]), min_size=1))
def test_no_cell_of_ours_can_be_a_formula(cells):
    [row] = rows(table([cells]))
    assert len(row) == len(cells)
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)
