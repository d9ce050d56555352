"""The rubric's Python environments, through `nbexact grade`. Each note is tested by following it.

Packages and NLTK's data come from folders that the tests make.
"""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from nbexact.check.finding import VERDICTS
from nbexact.runner import interpreters
from tests.grading.classes import zipped
from tests.grading.test_votes import MAIN, PYTHON


@pytest.fixture(autouse=True)
def index(tmp_path, monkeypatch):
    """Serve the package `tiny` in two versions, and a small `nltk`, to an empty cache."""
    (folder := tmp_path / "index").mkdir()
    nltk = "import os\ndef find(resource_name):\n"
    nltk += "    for top in os.environ['NLTK_DATA'].split(':'):\n"
    nltk += "        if os.path.exists(f'{top}/{resource_name}'):\n"
    nltk += "            return open(f'{top}/{resource_name}/words').read()\n"
    nltk += "    raise LookupError('not found')\n"
    for name, version, code in [("tiny", 1, "old = 1"), ("tiny", 2, "new = 1"), ("nltk", 1, nltk)]:
        info = f"{name}-{version}.dist-info"
        files = {
            f"{name}/__init__.py": code,
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{info}/RECORD": "",
        }
        (folder / f"{name}-{version}-py3-none-any.whl").write_bytes(zipped(files))
    (tmp_path / "uv.toml").write_text(f"no-index = true\nfind-links = [{json.dumps(str(folder))}]")
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("NLTK_DATA", raising=False)
    return folder


@pytest.fixture
def grade(cli, write, two_cases):
    def run(programs, *options, **python):
        lists = {"packages": [], "older_packages": [], "nltk_data": []} | python
        write("rubric.toml", "[python]\n" + "".join(f"{k} = {v}\n" for k, v in lists.items()))
        for student, first in programs.items():
            write(f"{student}/{MAIN}.py", f"{first}\n{PYTHON}"), write(f"{student}/readme.txt", "A")
        done = cli("grade", "votes", *programs, "--rubric=rubric.toml", "--seed=1", *options)
        if done.status and "cannot isolate" in done.err:
            pytest.skip(done.err)
        results = json.loads(Path("votes-grades/results.json").read_bytes())["submissions"]
        return {entry["student"]: entry for entry in results}, done.err

    return run


def test_a_missing_library_is_installed_once_the_rubric_lists_it(grade):
    programs = {"ada": "import tiny; tiny.new + 1", "ben": ""}
    results, log = grade(programs)
    [reason] = results["ada"]["review"]
    assert "'tiny'" in reason["words"] and "`packages`" in reason["action"]
    assert reason["action"] in log and "Installing" not in log
    feedback = Path("votes-grades/feedback/ada.txt").read_text()
    assert reason["words"] in feedback and "rubric" not in feedback

    results, log = grade(programs, packages=["tiny"])
    assert results["ada"]["score"] == 100
    assert log.count("Installing") == 1 and "1 marked in this run" in log
    assert "Installing" not in grade(programs | {"cy": programs["ada"]}, packages=["tiny"])[1]


def test_a_changed_environment_marks_just_the_affected_work_again(grade):
    programs = {"ada": "import tiny; tiny.old", "ben": "import tiny; tiny.new", "cy": ""}
    results, _ = grade(programs, packages=["tiny"], older_packages=["tiny==1"])
    assert [entry["score"] for entry in results.values()] == [100, 100, 100]
    assert results["ada"]["notes"] == ["It was run with the older libraries tiny==1."]
    assert "0 marked" in grade(programs, packages=["tiny"], older_packages=["tiny==1"])[1]
    results, log = grade(programs, packages=["tiny"])
    assert "1 marked" in log and results["ada"]["review"][0]["cause"] == "MISSING_ATTRIBUTE"


def test_a_name_from_a_submission_is_never_installed(grade, write):
    write("ada/requirements.txt", "tiny")
    results, log = grade({"ada": "import tiny; tiny.new + 1"}, packages=["nltk"])
    assert results["ada"]["review"][0]["cause"] == "MISSING_PACKAGE" and "once: nltk." in log


def test_an_environment_that_cannot_be_built_costs_nobody_points_or_earns_them_review(grade):
    programs = {
        "ada": "import tiny; tiny.new + 1",
        "ben": "import tiny",
        "cy": "import tiny; 1 / 0",
    }
    results, log = grade(programs, packages=["tiny==3"])
    assert [entry["score"] for entry in results.values()] == [None, 100, 0]
    assert results["ada"]["review"][0]["cause"] == "UNBUILT_ENVIRONMENT"
    assert log.count("Installing for") == 1


def test_the_python_option_wins_and_its_note_works(grade, index, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "course"], check=True)
    programs, option = {"ada": "import tiny; tiny.new + 1"}, "--python=course/bin/python"
    results, log = grade(programs, option, packages=["tiny"])
    assert "Installing" not in log
    command = re.search("`(.*?)`", results["ada"]["review"][0]["action"])[1].split()
    subprocess.run([*command, "-q", "--no-index", "--find-links", index, "tiny"], check=True)
    assert grade(programs, option, packages=["tiny"])[0]["ada"]["score"] == 100


USES_DATA = {"ada": "import nltk; assert nltk.find('corpora/wordnet') == 'a b'"}


@pytest.mark.parametrize("folder", ["nltk_data", "elsewhere"])
def test_nltks_data_is_taken_from_where_its_downloader_puts_it(grade, write, monkeypatch, folder):
    python = {"packages": ["nltk==1"], "nltk_data": ["wordnet"]}
    results, _ = grade(USES_DATA, **python)
    assert "-m nltk.downloader wordnet`" in results["ada"]["review"][0]["action"]
    feedback = Path("votes-grades/feedback/ada.txt").read_text()
    assert VERDICTS["crashed"] not in feedback and "An input that shows" not in feedback
    write(f"{folder}/corpora/wordnet.zip", zipped({"wordnet/words": "a b"}))
    Path(folder).chmod(0o700)
    if folder == "elsewhere":
        monkeypatch.setenv("NLTK_DATA", folder)
    results, log = grade(USES_DATA, **python)
    assert results["ada"]["score"] == 100 and "Downloading" not in log


def test_nltks_data_is_downloaded_once(grade, write, monkeypatch, tmp_path):
    with zipfile.ZipFile(tmp_path / "w.zip", "w") as archive:
        archive.writestr("wordnet/words", "a b")
    package = f'<package id="wordnet" subdir="corpora" url="{(tmp_path / "w.zip").as_uri()}"/>'
    write("index.xml", f"<nltk_data><packages>{package}</packages></nltk_data>")
    monkeypatch.setenv("NBEXACT_NLTK_INDEX", (tmp_path / "index.xml").as_uri())
    python = {"packages": ["nltk==1"], "nltk_data": ["wordnet"]}
    results, log = grade(USES_DATA, **python)
    assert results["ada"]["score"] == 100 and "Downloading" in log
    assert "Downloading" not in grade({"ben": USES_DATA["ada"]}, **python)[1]


@pytest.mark.parametrize(
    ("code", "needed"), [("type Row = list[str]", (3, 15)), ("import time; time.clock()", (3, 7))]
)
def test_a_python_is_found_where_the_note_installs_it(grade, monkeypatch, code, needed):
    pythons = {python.version: python for python in interpreters.installed_pythons()}
    given = next(pythons[version] for version in pythons if (3, 10) <= version < (3, 12))
    monkeypatch.setenv("PATH", "/nowhere")
    options = {"ada": code}, "--isolation=none", f"--python={given.executable}"
    [review] = grade(*options)[0]["ada"]["review"]
    folder = Path(re.search(r" -p (\S+)", review["action"])[1])
    assert folder.name == "{}.{}".format(*needed)
    if needed in pythons:
        folder.parent.mkdir(parents=True)
        folder.symlink_to(pythons[needed].prefixes[0])
        assert grade(*options)[0]["ada"]["score"] == 100
