"""The examples in the README and the docs run, and print what is shown."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from nbexact import cli
from nbexact.assignment.settings import KEYS
from nbexact.check.marks import OUTPUT_FORMAT, WRONG_ACCURACY
from nbexact.check.variants.mistakes import MISTAKES
from nbexact.errors import NbexactError
from nbexact.runner.isolation import Runner

TOP = Path(__file__).parent.parent
KINDS = ("categorical", "multinomial", "bernoulli", "gaussian")
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]


def fences(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def holding(language):
    pages = [page for page in PAGES if fences(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@holding("console")
def test_commands(page, tmp_path):
    for name in ("golden", "tests", "NaiveBayesClassifier.py", "naiveBayes.py"):
        (tmp_path / name).symlink_to(TOP / name)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "TMPDIR": str(tmp_path), "PYTHONUNBUFFERED": "1"}
    text = "".join(fences(page, "console"))
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
        if command.startswith("nbexact grade"):
            try:
                Runner("auto", None).close()
            except NbexactError:
                pytest.skip("the grading examples need bubblewrap or Landlock")
        options = {"cwd": tmp_path, "env": environment, "text": True, "stderr": subprocess.STDOUT}
        printed = subprocess.run(["bash", "-c", command], stdout=subprocess.PIPE, **options).stdout
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


@holding("pycon")
def test_python(page, monkeypatch):
    monkeypatch.chdir(TOP)
    test = doctest.DocTestParser().get_doctest("\n".join(fences(page, "pycon")), {}, "", "", 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def first_cells(page):
    return re.findall(r"^\| `([\w-]+)` \|", (TOP / "docs" / page).read_text("utf-8"), re.M)


def test_the_table_of_mistakes_is_the_catalogue():
    assert first_cells("mistakes.md") == [*MISTAKES, WRONG_ACCURACY, OUTPUT_FORMAT]


def test_every_setting_is_in_the_table():
    rows = re.findall(r"^\| (`.*?) \|", (TOP / "docs/assignment-file.md").read_text("utf-8"), re.M)
    listed = set(re.findall(r"`(\w+)`", " ".join(rows)))
    keys = {key for table in KEYS.values() for key in table}
    assert listed - {"format", "assignment", "tolerance", "readme_penalty", *KINDS} == keys - {
        *KINDS
    }


def test_the_files_that_the_architecture_names_exist():
    files = [path.as_posix() for path in (*TOP.glob("*.py"), *TOP.glob("nbexact/**/*.*"))]
    named = re.findall(r"`([\w/]+\.(?:py|js|toml))`", (TOP / "docs/architecture.md").read_text())
    sources = [name for name in named if not name.startswith("tests/")]
    assert [name for name in sources if not any(own.endswith(f"/{name}") for own in files)] == []


def commands(command, context=None):
    yield command
    for name in command.list_commands(context) if isinstance(command, click.Group) else []:
        yield from commands(command.get_command(context, name))


def test_every_help_has_an_example():
    assert [c.name for c in commands(cli.command) if "nbexact " not in (c.epilog or "")] == []
