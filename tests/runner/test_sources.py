import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbexact.errors import InputError
from nbexact.runner.sources import as_script, without_magics


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "# Not code ("}, *code]})


def printed(path, capsys):
    exec(compile(as_script(path), "script", "exec"), {})
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("cells", "output"),
    [
        (["%matplotlib inline", "!pip install nltk\nprint(1)"], "1\n"),
        (["for n in [1]:\n    !echo it's", "print(n)"], "1\n"),
        (["!pip install a \\\n  b\nprint(1)", "  print(2)\n  print(3)"], "1\n2\n3\n"),
        (["ls data_sets", "mkdir out", "print(1)", "That is all, I think."], "1\n"),
        (["%%time\nx = 2", "%%bash\nls -l", "%time print(x)"], "2\n"),
        (["files = !ls", "len?", "cd /content", "display(3)"], "3\n"),
        (["print('%d'\n% 4, 5\n!= 6)"], "4 True\n"),
        (['print("""\n%d\n!""")'], "\n%d\n!\n"),
        (["x = 7 \\\n% 4  # it's (", "%who", "print(x, 'é')"], "3 é\n"),
    ],
)
def test_a_notebook_runs_as_its_code_cells(tmp_path, capsys, cells, output):
    (path := tmp_path / "a.ipynb").write_text(notebook(*cells))
    assert printed(path, capsys) == output


def test_an_exported_script_keeps_the_code_of_a_timed_cell(tmp_path, capsys):
    lines = [
        "get_ipython().run_line_magic('ls', '')",
        "get_ipython().run_cell_magic('time', '', 'x = 1')",
    ]
    (path := tmp_path / "a.py").write_text("\n".join([*lines, "print(x)"]))
    assert printed(path, capsys) == "1\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_usual_encoding_gives_the_same_program(tmp_path, capsys, encoding):
    (path := tmp_path / "a.py").write_text(f"# coding: {encoding}\nprint('José \u20ac')", encoding)
    assert printed(path, capsys) == "José \u20ac\n"


@pytest.mark.parametrize("text", ["", "[]", '{"cells": [1]}', "[" * 100_000])
def test_what_is_no_notebook_is_refused(tmp_path, text):
    (path := tmp_path / "a.ipynb").write_text(text)
    with pytest.raises(InputError, match="expected a Jupyter notebook"):
        as_script(path)


@given(
    st.lists(st.sampled_from(["x", " = ", "(", ")", "'", '"""', "\n", "%", "!=", "#", "\\", "1"]))
)
def test_code_that_compiles_is_left_alone(pieces):
    code = "".join(pieces)
    try:
        compile(code, "code", "exec")
    except SyntaxError, SyntaxWarning:
        return
    assert without_magics(code) == code


def test_check_votes_runs_a_notebook(cli, write):
    from tests.grading.test_votes import PYTHON

    write("mine.ipynb", notebook("%matplotlib inline", PYTHON))
    assert cli("check", "votes", "--", "mine.ipynb").status == 0
