"""The bundle, unpacked into a copy of Gradescope's folders and run by its own scripts."""

import json
import os
import shutil
import subprocess
import sysconfig
import tempfile
import zipfile
from pathlib import Path

import pytest

from nbexact.errors import NbexactError
from nbexact.grading.autograder import report
from nbexact.grading.bundle import write_bundle
from nbexact.grading.record import Case, Example, Result
from nbexact.runner.sandbox import choose_isolation

SAMPLE = Path(__file__).parents[1] / "samples/votes/python/NaiveBayesClassifier.py"
SNOOP = """\
import os, sys
for name, mode in [("source/settings.json", "r"), ("results/results.json", "a"),
                   ("source/package/nbexact/errors.py", "r"), ("python/pyvenv.cfg", "a")]:
    try:
        open(os.path.join({root!r}, name), mode)
        sys.exit("opened " + name)
    except OSError:
        pass
assert os.getuid() != 0
"""


@pytest.fixture(scope="module")
def root():
    if os.geteuid() != 0:
        pytest.skip("Gradescope runs an autograder as root")
    with tempfile.TemporaryDirectory() as name:
        (root := Path(name)).chmod(0o755)
        write_bundle("votes", root / "bundle.zip", 3, 10, None)
        shutil.unpack_archive(root / "bundle.zip", root / "source")
        shutil.copy(root / "source/run_autograder", root)
        # Nothing is fetched: the toolchains are not needed, and this environment lends libraries.
        (root / "source/tools.txt").write_text("")
        for minor in range(11, 20):
            (libraries := root / f"python/lib/python3.{minor}/site-packages").mkdir(parents=True)
            (libraries / "lent.pth").write_text(sysconfig.get_path("purelib"))
        environment = os.environ | {"PIP_NO_INDEX": "1"}
        subprocess.run(["bash", root / "source/setup.sh"], env=environment, check=True)
        yield root


def submit(root, program):
    shutil.rmtree(root / "submission", ignore_errors=True)
    (root / "submission").mkdir()
    (root / "submission" / SAMPLE.name).write_text(program)
    run = subprocess.run(["bash", "run_autograder"], cwd=root, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return json.loads((root / "results/results.json").read_text()), run.stdout


@pytest.mark.parametrize(("mechanisms", "level"), [([], "user"), (["landlock"], "landlock")])
def test_without_bubblewrap_a_program_is_another_user_and_reaches_nothing(root, mechanisms, level):
    if mechanisms:
        try:
            choose_isolation(level)
        except NbexactError:
            pytest.skip("this kernel has no Landlock")
    sandbox = root / "source/package/nbexact/runner/sandbox.py"
    original = sandbox.read_text()
    sandbox.write_text(f"{original}\nMECHANISMS = {mechanisms}\n")
    try:
        results, log = submit(root, SNOOP.format(root=str(root)) + SAMPLE.read_text())
    finally:
        sandbox.write_text(original)
    assert f"isolation: {level}" in log
    assert results["score"] == 90 and "readme.txt is missing" in results["output"]
    visibility = [test["visibility"] for test in results["tests"]]
    assert visibility.count("after_published") > visibility.count("visible") > 0


def test_it_ends_within_the_time_limit_and_gives_no_zero(root):
    settings = root / "source/settings.json"
    original = settings.read_text()
    settings.write_text(json.dumps(json.loads(original) | {"minutes": 0.05}))
    try:
        results, _ = submit(root, "import sys, time\ntime.sleep(600)\n")
    finally:
        settings.write_text(original)
    assert "score" not in results and results["execution_time"] < 20
    assert "did not finish" in results["tests"][0]["output"]


def test_the_zip_has_the_scripts_on_top_the_seed_and_the_rubrics_dictionary(cli, write):
    write("words.txt", "good\n"), write("rubric.toml", 'dictionary = "words.txt"')
    assert cli("bundle", "reviews", "a.zip", "--seed", 9, "--rubric", "rubric.toml").status == 0
    with zipfile.ZipFile("a.zip") as bundle:
        assert bundle.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert bundle.read("setup.sh").startswith(b"#!")
        assert json.loads(bundle.read("settings.json"))["seed"] == 9
        assert bundle.read("dictionary.txt") == b"good\n"


def test_nothing_from_a_secret_case_is_visible_and_all_output_is_text():
    cases = Case("public", "passed", 1, 1, "<b>\x1b"), Case("b", "wrong", 0, 1, "SECRET", True)
    results = report(Result("a", 1, 2, cases, {"SECRET": ""}, example=Example("", "", "SECRET")))
    visible = [test for test in results["tests"] if test["visibility"] == "visible"]
    assert [test["output"] for test in visible] == ["passed\n<b>\\x1b"]
    assert {part["output_format"] for part in (results, *results["tests"])} == {"text"}


def test_of_the_reviews_stages_only_the_first_is_visible():
    cases = tuple(Case(name, "passed", 6, 6) for name in ("run", "transfer"))
    tests = report(Result("a", 12, 12, cases))["tests"]
    assert [test["visibility"] for test in tests] == ["visible", "after_published"]
