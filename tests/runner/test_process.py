import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing

import psutil
import pytest

from nbexact.errors import NbexactError
from nbexact.runner import Limits, run, supervisor
from nbexact.runner.isolation import Runner, choose_isolation
from nbexact.runner.sandbox import SandboxError

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def python(source, **limits):
    return run([sys.executable, "-c", source], Limits(**limits))


def test_a_crash_keeps_its_status_and_both_streams():
    outcome = python("print('said'); raise SystemExit('complaint')")
    assert outcome[:4] == ("crashed", 1, "said\n", "complaint\n")
    assert python("import os; os.kill(os.getpid(), 11)").status == -signal.SIGSEGV


def test_output_is_limited_to_the_byte():
    assert python("print('x' * 9)", output=10).verdict == "ok"
    assert python("print('x' * 10)", output=10)[:3:2] == ("output-limit", "x" * 10)


def test_standard_error_has_no_limit_and_keeps_its_ends():
    outcome = python("import sys; sys.stderr.write('first' + 'x' * 5_000_000 + 'last')")
    assert outcome.verdict == "ok"
    assert outcome.stderr == "first" + "x" * (2 * supervisor.KEPT_ERROR_BYTES - 9) + "last"


def test_undecodable_bytes_become_text():
    assert python(r"import os; os.write(1, b'\xff\0')").stdout == "\ufffd\0"


def test_a_child_that_holds_the_output_ends_with_its_parent():
    outcome = run(["sh", "-c", "sleep 60 & echo $!"], Limits(seconds=10))
    assert outcome.verdict == "ok"
    assert ends(int(outcome.stdout))


def test_closing_the_output_does_not_escape_the_clock():
    assert run(["sh", "-c", "exec >&- 2>&-; sleep 60"], Limits(seconds=0.1)).verdict == "timeout"


@linux
def test_waiting_for_a_busy_processor_does_not_count():
    pin = f"import os, time; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])\n"
    spin = pin + "while time.process_time() < {}: pass"
    rival = [sys.executable, "-c", spin.format(5)]
    rivals = [subprocess.Popen(rival, start_new_session=True) for _ in range(4)]
    try:
        assert python(spin.format(0.2), seconds=0.4).verdict == "ok"
    finally:
        for process in rivals:
            process.kill()
            process.wait()


def ends(pid):
    try:
        for _ in range(500):
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
            time.sleep(0.01)
    except psutil.NoSuchProcess:
        return True
    return False


def sleeper(folder):
    """Wait for the program to write its id."""
    while not any(files := [path.read_text() for path in folder.glob("*/*/scratch/pid")]):
        time.sleep(0.01)
    return int(files[0])


SLEEP = ["/bin/sh", "-c", "echo $$ > pid; exec sleep 60"]


def test_closing_the_runner_ends_a_running_program(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    runner, errors = Runner("none"), []

    def mark():
        with pytest.raises(SandboxError) as error, runner.sandbox() as sandbox:
            sandbox.run(SLEEP, Limits())
        errors.append(error)

    thread = threading.Thread(target=mark)
    thread.start()
    pid = sleeper(tmp_path)
    runner.close()
    thread.join()
    assert errors and ends(pid) and not list(tmp_path.iterdir())


def test_killing_the_grader_ends_a_running_program(tmp_path):
    source = "from nbexact.runner.isolation import *\n"
    source += f"with Runner('none').sandbox() as sandbox: sandbox.run({SLEEP}, Limits())"
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", source], env=environment) as grader:
        pid = sleeper(tmp_path)
        grader.kill()
    assert ends(pid)


def test_with_no_mechanism_the_refusal_names_the_way_forward(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("nbexact.runner.landlock.LEAST_ABI", 1000)
    with pytest.raises(NbexactError, match=r"bubblewrap: .*landlock: .*--isolation none"):
        choose_isolation("auto")


@linux
def test_a_blocked_bubblewrap_gets_advice_of_its_own(monkeypatch, tmp_path):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: Permission denied' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NbexactError, match=r"Permission denied.*installed, but it may not"):
        choose_isolation("bubblewrap")


INTROSPECTS = """
import sys
print(sorted(sys.modules), sys.path, sys.argv, sys.orig_argv, sys.flags, sys.stdin.read())
print(sorted(globals()), type(__builtins__), type(__loader__), __spec__, __file__)
import os, signal
print(sorted(os.environ.items()), [signal.getsignal(n) for n in range(1, 32)], os.getcwd())
def depth(n):
    try:
        return depth(n + 1)
    except RecursionError:
        return n
print(depth(0), sys.stdout.line_buffering, sys.stdout.encoding, sys.stdout.errors)
"""


@pytest.mark.parametrize(
    "source",
    [
        INTROSPECTS.encode(),
        b"# Jos\xe9\nprint(1)",
        b"print(1)\0",
        b"def f():\n    1 / 0\nprint(1)\nf()",
        b"import atexit; atexit.register(print, 2); raise SystemExit(3)",
        b"print 1",
    ],
)
def test_a_fork_and_a_launch_give_the_same(source):
    with closing(Runner("none")) as runner, runner.sandbox() as sandbox:
        (script := sandbox.scratch / "program.py").write_bytes(source)
        command = [runner.python, script, "argument"]
        fork, launch = (sandbox.run(command, Limits(), warm=warm)[:4] for warm in (True, False))
    assert fork == launch


@linux
@pytest.mark.parametrize("level", ["bubblewrap", "landlock"])
def test_an_installed_copy_is_hidden_and_its_neighbours_are_not(tmp_path, level):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    (library,) = tmp_path.glob("lib/*/site-packages")
    ours = ["nbexact/__init__.py", "nbexact/_golden/expected.txt", "naiveBayes.py"]
    ours += ["NaiveBayesClassifier.py", "__pycache__/naiveBayes.cpython-311.pyc", "../../../notes"]
    for name in [*ours, "neighbour.py", "package/__init__.py"]:
        (library / name).parent.mkdir(exist_ok=True)
        (library / name).write_text("print('answer')")
    try:
        runner = Runner(level, tmp_path / "bin/python")
    except NbexactError as error:
        pytest.skip(str(error))
    with runner.sandbox() as sandbox:
        for module in ("nbexact", "naiveBayes", "NaiveBayesClassifier", "neighbour", "package"):
            outcome = sandbox.run([runner.python, "-c", f"import {module}"], Limits())
            assert (outcome.verdict == "ok") == (module in ("neighbour", "package"))
        files = [library / name for name in ours]
        assert "answer" not in sandbox.run(["/bin/cat", *files], Limits()).stdout
    runner.close()
