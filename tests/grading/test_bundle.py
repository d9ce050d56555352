"""The bundle, unpacked into a copy of Gradescope's folders and run by its own scripts."""

import json
import os
import shutil
import subprocess
import sysconfig
import tempfile
import time
import zipfile
from pathlib import Path

import pytest

from nbexact.errors import NbexactError
from nbexact.grading.autograder import report
from nbexact.grading.bundle import write_bundle
from nbexact.grading.record import Example, MarkedCase, Result
from nbexact.runner.isolation import choose_isolation

SAMPLE = Path(__file__).parents[1] / "samples/votes/python/NaiveBayesClassifier.py"
RUBRIC = '[python]\npackages = ["cowsay"]\nolder_packages = []\nnltk_data = []\n'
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
        (rubric := root / "rubric.toml").write_text(RUBRIC)
        write_bundle("votes", root / "bundle.zip", 3, 10, rubric)
        shutil.unpack_archive(root / "bundle.zip", root / "source")
        shutil.copy(root / "source/run_autograder", root)
        # Only the rubric's package is fetched. This environment lends the other libraries.
        (root / "source/tools.txt").write_text("")
        for minor in range(15, 20):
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
    sandbox = root / "source/package/nbexact/runner/isolation.py"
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


def test_the_image_has_the_rubrics_packages(root):
    results, log = submit(
        root, "import cowsay\ncowsay.get_output_string('cow', 'a')\n" + SAMPLE.read_text()
    )
    assert results["score"] == 90 and "Installing" not in log


def test_it_ends_within_the_time_limit_and_asks_for_review(root):
    settings = root / "source/settings.json"
    original = settings.read_text()
    settings.write_text(json.dumps(json.loads(original) | {"minutes": 0.05}))
    try:
        results, _ = submit(root, "import sys, time\ntime.sleep(600)\n")
    finally:
        settings.write_text(original)
    assert results["execution_time"] < 20 and results["extra_data"]["status"] == "needs-review"
    assert results["score"] == 0 and "provisional" in results["output"]
    assert "did not finish" in results["output"]


def test_results_are_saved_as_each_case_finishes(root):
    stalls = "import sys, time\ntime.sleep(600 * (len(open(sys.argv[1]).readlines()) == 7))\n"
    (root / "submission").mkdir(exist_ok=True)
    (root / "submission" / SAMPLE.name).write_text(stalls + SAMPLE.read_text())
    (saved := root / "results/results.json").unlink(missing_ok=True)
    (temporary := root / "tmp").mkdir()
    temporary.chmod(0o1777)  # Under Landlock the autograder gives up root, as it may with /tmp.
    environment, results = os.environ | {"TMPDIR": str(temporary)}, {"tests": []}
    with subprocess.Popen(["bash", "run_autograder"], cwd=root, env=environment) as run:
        while run.poll() is None and json.dumps(results).count('"status": "passed"') < 7:
            time.sleep(0.02)
            results = json.loads(saved.read_text()) if saved.exists() else results
        run.kill()
    assert results["score"] == 33.33 and "did not finish" in json.dumps(results)
    assert [test["output"] for test in results["tests"][1:]].count("passed") == 7


def test_a_program_that_quotes_a_secret_input_in_its_errors_shows_nobody(root):
    quoting = "import sys\nif len(open(sys.argv[1]).readlines()) > 1000:\n"
    quoting += "    sys.exit('ImportError: No module named SECRET')\n"
    results, _ = submit(root, quoting + SAMPLE.read_text())
    visible = [test for test in results["tests"] if test["visibility"] == "visible"]
    assert "SECRET" in json.dumps(results["tests"])
    assert "SECRET" not in json.dumps([results["output"], visible])


@pytest.mark.parametrize(
    ("manager", "said"), [("dnf", "install -y gcc-c++"), (None, "cannot install")]
)
def test_setup_uses_the_images_package_manager_or_says_that_it_cannot(tmp_path, manager, said):
    write_bundle("votes", tmp_path / "bundle.zip", 3, 10, None)
    shutil.unpack_archive(tmp_path / "bundle.zip", tmp_path / "source")
    (programs := tmp_path / "bin").mkdir()
    (programs / "dirname").symlink_to(shutil.which("dirname"))
    for name in filter(None, ["javac", "ruby", "node", "gcc", manager]):
        (programs / name).write_text('#!/bin/sh\necho "$@" >&2; exit 1')
        (programs / name).chmod(0o755)
    command = [shutil.which("bash"), tmp_path / "source/setup.sh"]
    run = subprocess.run(command, env={"PATH": str(programs)}, capture_output=True, text=True)
    assert run.returncode == 1 and said in run.stderr


def test_the_zip_has_the_scripts_on_top_the_seed_and_the_rubrics_dictionary(cli, write):
    write("words.txt", "good\n"), write("rubric.toml", 'dictionary = "words.txt"')
    assert cli("bundle", "reviews", "a.zip", "--seed", 9, "--rubric", "rubric.toml").status == 0
    with zipfile.ZipFile("a.zip") as bundle:
        assert bundle.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert bundle.read("setup.sh").startswith(b"#!")
        assert json.loads(bundle.read("settings.json"))["seed"] == 9
        assert (
            bundle.read(json.loads(bundle.read("settings.json"))["moved"]["words.txt"]) == b"good\n"
        )


def test_nothing_from_a_secret_case_is_visible_and_all_output_is_text():
    cases = (
        MarkedCase("public", "passed", 1, 1, "<b>\x1b"),
        MarkedCase("b", "wrong", 0, 1, "SECRET", True),
    )
    public = Result("a", 1, 1, cases[:1])
    cases = MarkedCase("public", "passed", 1, 1, "SECRET"), cases[1]
    secret = Result("a", 1, 2, cases, {"SECRET": ""}, ("SECRET",), Example("", "", "SECRET"))
    results = report(secret, public)
    assert results["output"] == ""
    visible = [test for test in results["tests"] if test["visibility"] == "visible"]
    assert [test["output"] for test in visible] == ["passed\n<b>\\x1b"]
    assert {part["output_format"] for part in (results, *results["tests"])} == {"text"}
