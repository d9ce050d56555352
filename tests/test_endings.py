"""However a command ends, it leaves no program running and no temporary folder."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from nbexact import cli as commands
from tests.grading.classes import zipped
from tests.runner.test_process import ends
from tests.samples import reviews_program, votes_program

SLEEPS = "import subprocess\nsubprocess.run(['sleep', '617'])\n"
ESTIMATOR = "import subprocess\nclass A:\n def fit(self, X, y): subprocess.run(['sleep', '617'])\n"
COMMANDS = {
    "grade": "grade votes --from canvas all.zip --isolation none",
    "grade reviews": "grade reviews sleeps.py --isolation none",
    "check votes": f"check votes -- {sys.executable} sleeps.py",
    "check reviews": "check reviews --module sleeps.py",
    "check estimator": "check estimator estimator.py:A --model gaussian",
}


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_a_signal_leaves_nothing_behind(tmp_path, write, command, number):
    write("sleeps.py", SLEEPS), write("estimator.py", ESTIMATOR + " predict = predict_proba = fit")
    write("all.zip", zipped({f"a_{n}_{n}_NaiveBayesClassifier.py": SLEEPS for n in range(5)}))
    (temporary := tmp_path / "tmp").mkdir()
    process = psutil.Popen(
        [sys.executable, "-m", "nbexact", *command.split()],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    )
    while not any(is_sleeper(child) for child in process.children(recursive=True)):
        assert process.poll() is None
        time.sleep(0.02)
    children = process.children(recursive=True)
    process.send_signal(number), process.send_signal(number)
    assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert all(ends(child.pid) for child in children) and os.listdir(temporary) == []


def is_sleeper(process):
    try:
        return process.name() == "sleep"
    except psutil.NoSuchProcess:
        return False


def test_a_failing_check_leaves_nothing_unless_asked(cli, write, tmp_path):
    write("mine.py", reviews_program.program("no-smoothing", "sklearn-not-run"))
    votes = cli("check", "votes", "--", sys.executable, votes_program.__file__, "laplace")
    for run in (votes, cli("check", "reviews", "--module", "mine.py")):
        assert run.status == 1 and "give --save DIR" in run.out
    assert os.listdir(tmp_path) == ["mine.py"]


def test_running_out_of_memory_gives_one_line(cli, monkeypatch):
    monkeypatch.setattr(commands.command, "invoke", lambda context: bytearray(2**62))
    assert "out of memory" in cli("demo").refusal
