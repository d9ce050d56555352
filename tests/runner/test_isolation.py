"""Each promise of docs/isolation.md, tried by harmless programs on what these tests set up.

Every attempt is also made with no isolation, where it must succeed: so none is stopped by accident.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import psutil
import pytest

import nbexact

ORDINARY = 64_999
# The grader's side. It runs from a copy of the package, which an ordinary user can reach.
GRADER = """
import json, sys
from nbexact.errors import NbexactError
from nbexact.runner import Limits
from nbexact.runner.isolation import Runner

level, warm, programs = json.load(sys.stdin)
try:
    runner = Runner(level)
except NbexactError as error:
    sys.exit(print(json.dumps(str(error))))
outcomes = {}
with runner.sandbox() as other, runner.sandbox() as sandbox:
    (other.scratch / "work.txt").write_text("another student's")
    planted = sandbox.scratch / (".local/lib/python3.%d/site-packages" % sys.version_info[1])
    planted.mkdir(parents=True)
    (planted / "start.pth").write_text("import os; os._exit(1)")  # Must never be run.
    arguments = [other.scratch / "work.txt", sandbox.write("input.txt", "y,n")]
    sandbox.keep()
    for name, source in programs.items():
        sandbox.restore()
        script = sandbox.write("program.py", "import os, sys\\n" + source)
        limits = Limits(0.3 if name.startswith("slow") else 20, 100, 1000)
        outcome = sandbox.run([runner.python, script, *arguments], limits, warm=warm)
        outcomes[name] = {"verdict": outcome.verdict, "stdout": outcome.stdout}
runner.close()
print(json.dumps(outcomes))
"""
QUIETLY = "sys.excepthook = lambda *_: None\n"
"""Only an attempt's verdict is read, and writing a traceback takes longer than the attempt."""
CONNECT = "import socket; socket.socket(socket.AF_{}).connect({})"
FILES = {
    "read a file": "open('{home}/answers.txt').read()",
    "list a folder": "assert 'answers.txt' in os.listdir('{home}')",
    "read through a link": "os.symlink('{home}/answers.txt', 'link'); open('link').read()",
    "read another submission": "open(sys.argv[1]).read()",
    "read the package": "open('{home}/nbexact/errors.py').read()",
    "import the package": "sys.path.insert(0, '{home}'); import nbexact.errors",
    "create a file": "open('{home}/new.txt', 'w')",
    "change a file": "open('{home}/grades.csv', 'a').write('x')",
    "truncate a file": "os.truncate('{home}/grades.csv', 0)",
    "change a mode": "os.chmod('{home}/grades.csv', 0o604); "
    "assert os.stat('{home}/grades.csv').st_mode & 4",
    "delete a file": "os.remove('{home}/spare.txt')",
    "change its input": "open(sys.argv[2], 'a')",
    "signal a process": "os.kill({bystander}, 0)",
    "change a process's limits": "import resource; resource.prlimit({bystander}, 4, (0, 0))",
    "Unix socket": CONNECT.format("UNIX", "'{home}/socket'"),
    "Unix datagram": "from socket import *; "
    "socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', '{home}/datagrams')",
}
NETWORK = {
    "TCP": CONNECT.format("INET", "('127.0.0.1', {port})"),
    "UDP": "from socket import *; s = socket(AF_INET, SOCK_DGRAM); s.connect(('127.0.0.1', {udp}));"
    "s.send(b'x'); s.send(b'x')",  # The second send fails if nobody received the first.
}
LIMITS = {
    "slow loop": ("while True: pass", "timeout"),
    "slow sleep": ("import time; time.sleep(60)", "timeout"),
    "memory": ("import time; kept = b'x' * 150_000_000; time.sleep(5)", "memory"),
    "memory at once": ("b'x' * 10**11", "memory"),
    "shared memory": (
        "import mmap, time; m = mmap.mmap(-1, 2**27); m[::4096] = b'x' * 2**15; time.sleep(5)",
        "memory",
    ),
    "threads": (
        "import _thread, time; _thread.stack_size(65536)\n"
        "for _ in range(300): _thread.start_new_thread(time.sleep, (5,))\ntime.sleep(5)",
        "memory",
    ),
    "output": ("while True: print('democrat')", "output-limit"),
    "disk": (
        "[os.posix_fallocate(os.open(f'f{{n}}', 65), 0, 2**27) for n in range(6)]",
        "output-limit",
    ),
    "disk, in deleted files": (
        "import tempfile, time; kept = [tempfile.TemporaryFile() for _ in range(6)]\n"
        "[os.posix_fallocate(file.fileno(), 0, 2**27) for file in kept]; time.sleep(5)",
        "output-limit",
    ),
    "file size": ("open('big', 'wb').truncate(2**30)", "crashed"),
}
OTHER = {
    "own a pipe": "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, os.getpid())",
    "use fcntl": "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETFL, os.O_NONBLOCK)",
    "work": "import shutil, tempfile; os.mkdir('a'); shutil.copy2(sys.argv[2], 'a/b');"
    "tempfile.TemporaryFile(); os.rename('a/b', 'c');"
    "open('/dev/stdout', 'w').write(open('c').read())",
    "powers": "import ctypes; held = (ctypes.c_uint32 * 6)();"
    "ctypes.CDLL(None).capget((ctypes.c_uint32 * 2)(0x20080522, 0), held); print(sum(held))",
    "descriptors": "import select; poll = select.poll(); [poll.register(n) for n in range(99)];"
    "print([n for n, _ in poll.poll(0) if not _ & select.POLLNVAL])",
    "environment": "print('SECRET' in os.environ)",
    "detach": "if not os.fork():\n os.setsid()\n"
    " if not os.fork(): os.execv('/bin/sleep', ['{home}', '60'])\n"
    "else: import time; time.sleep(0.05)",
    "lock its folder": "os.makedirs('d/e'); os.chmod('d', 0)",
}


def python_for(user, level):
    # At `user` only permissions hide, so Python must come without nbexact, as in the bundle.
    own = os.path.realpath(sys.executable) if level == "user" else sys.executable
    for python in (own, os.path.realpath(sys.executable)):
        try:
            subprocess.run([python, "-c", "import tomllib"], user=user, cwd="/", check=True)
            return python
        except OSError, subprocess.CalledProcessError:
            continue
    pytest.skip("no Python 3.15 or later that an ordinary user can run")


def listen(family, kind, address):
    listener = socket.socket(family, kind)
    listener.bind(address)
    if kind == socket.SOCK_STREAM:
        listener.listen()
    return listener


TRIALS = [
    *product(["bubblewrap", "landlock"], ["root", "user"], ["launched", "warm"]),
    *[("none", "root", "launched"), ("none", "user", "warm"), ("user", "root", "launched")],
]


@pytest.fixture(scope="module", params=TRIALS, ids=", ".join)
def trial(request):
    """Run every program at one level. Return the level, the outcomes and the grader's folder."""
    level, who, start = request.param
    if sys.platform != "linux" or (who == "root" and os.geteuid()):
        pytest.skip(f"needs Linux, as {who}")
    user = ORDINARY if who == "user" and not os.geteuid() else None
    python = python_for(ORDINARY, level) if user or level == "user" else sys.executable
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as scratch:
        home, package = Path(folder), Path(nbexact.__file__).parent
        shutil.copytree(package, home / "nbexact")
        for name in ("answers.txt", "grades.csv", "spare.txt"):
            (home / name).touch(0o600)
        with (
            listen(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)) as tcp,
            listen(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)) as udp,
            listen(socket.AF_UNIX, socket.SOCK_STREAM, f"{home}/socket"),
            listen(socket.AF_UNIX, socket.SOCK_DGRAM, f"{home}/datagrams"),
            subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=user, group=user) as bystander,
        ):
            for path in (home, *home.rglob("*"), scratch) if user else ():
                os.chown(path, user, user)
            os.chmod(scratch, 0o755)
            facts = {"port": tcp.getsockname()[1], "udp": udp.getsockname()[1]}
            attempts = {name: QUIETLY + source for name, source in (FILES | NETWORK).items()}
            sources = attempts | OTHER | {name: row[0] for name, row in LIMITS.items()}
            programs = {
                name: source.format(home=home, bystander=bystander.pid, **facts)
                for name, source in sources.items()
            }
            grader = subprocess.run(
                [python, "-c", GRADER],
                input=json.dumps([level, start == "warm", programs]),
                stdout=subprocess.PIPE,
                text=True,
                cwd=home,
                env=os.environ | {"SECRET": "1", "TMPDIR": scratch},
                user=user,
                group=user,
                check=True,
            )
        outcomes = json.loads(grader.stdout)
        if isinstance(outcomes, str):
            pytest.skip(outcomes)
        yield level, outcomes, home, Path(scratch)


def test_only_isolation_stops_these(trial):
    level, outcomes, *_ = trial
    allowed = {"none": [*FILES, *NETWORK], "user": [*NETWORK]}.get(level, [])
    assert [name for name in FILES | NETWORK if outcomes[name]["verdict"] == "ok"] == allowed


def test_each_limit_gives_its_verdict(trial):
    verdicts = {name: trial[1][name]["verdict"] for name in LIMITS}
    assert verdicts == {name: verdict for name, (_, verdict) in LIMITS.items()}


def test_ordinary_work_in_the_scratch_folder_succeeds(trial):
    assert trial[1]["work"]["stdout"].startswith("y,n")


def test_under_landlock_no_file_can_be_made_to_signal_a_process(trial):
    level, outcomes, *_ = trial
    assert outcomes["own a pipe"]["verdict"] == ("crashed" if level == "landlock" else "ok")
    assert outcomes["use fcntl"]["verdict"] == "ok"


def test_programs_get_no_powers_and_no_environment(trial):
    level, outcomes, *_ = trial
    assert outcomes["descriptors"]["stdout"] == "[0, 1, 2]\n"
    assert outcomes["environment"]["stdout"] == "False\n"
    assert level == "none" or outcomes["powers"]["stdout"] == "0\n"


def test_nothing_is_left_behind(trial):
    _, outcomes, home, scratch = trial
    assert outcomes["detach"]["verdict"] == outcomes["lock its folder"]["verdict"] == "ok"
    commands = [process.info["cmdline"] for process in psutil.process_iter(["cmdline"])]
    assert [str(home), "60"] not in commands
    assert not list(scratch.iterdir())
