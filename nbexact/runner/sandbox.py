"""One sandbox a submission. docs/isolation.md says what each level stops."""

import marshal
import os
import shutil
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import SourceFileLoader
from itertools import count
from pathlib import Path

from nbexact.errors import NbexactError
from nbexact.files import StrPath
from nbexact.runner import supervisor
from nbexact.runner.environments import Environment
from nbexact.runner.interpreters import OWN_PYTHON
from nbexact.runner.outcome import Outcome
from nbexact.runner.process import Limits, outcome_of
from nbexact.runner.visible_paths import VisiblePaths

LONG_AGO = 1_000_000_000
SPARE_USERS = range(65_000, 65_500)
"""Ids that Debian reserves and gives to nobody. Under root, sandboxes take them in turn."""

# `python -c` loads linecache, which a script does not start with.
BOOT = (
    "import marshal, sys; del sys.path[0]; modules = sys.modules.keys() - {'linecache'}; "
    "code, setup = marshal.load(sys.stdin.buffer); exec(code); serve(*setup, modules)"
)
ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "OMP_NUM_THREADS": "1",
    "MPLBACKEND": "agg",
}

_turns = count(os.getpid())


class SandboxError(NbexactError):
    """A program could not be run, through no fault of its own."""


class Sandbox:
    """A place to run one submission's programs, one at a time. `Runner.sandbox` makes it."""

    def __init__(
        self, isolation: str, root: Path, visible: VisiblePaths, python: Environment
    ) -> None:
        self.scratch = root / "scratch"
        """The only place where programs can write. Fill it before the first run."""
        self._isolation, self._root, self._visible = isolation, root, visible
        self.inputs = root / "inputs"
        self.python = python
        self._environment = ENVIRONMENT | {
            "HOME": str(self.scratch),
            "TMPDIR": str(self.scratch),
            "PYTHONUSERBASE": python.python.user_base,
        }
        self._supervisor: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._stopped = False
        self._user: int | None = None
        if os.geteuid() == 0 and isolation in ("bubblewrap", "user"):
            self._user = SPARE_USERS[next(_turns) % len(SPARE_USERS)]
        self._kept: dict[Path, object] = {}
        for folder in (self.scratch, self.inputs):
            folder.mkdir()
            folder.chmod(0o755)

    def write(self, name: str, text: str) -> Path:
        """Make or replace a file that programs can read but not change."""
        path = self.inputs / name
        for folder in reversed(Path(name).parents[:-1]):
            (self.inputs / folder).mkdir(exist_ok=True)
            (self.inputs / folder).chmod(0o755)
        path.unlink(missing_ok=True)  # Truncating instead makes ext4 flush it to the disk.
        path.write_bytes(text.encode())
        path.chmod(0o644)
        return path

    def write_all(self, files: Mapping[str, str]) -> list[Path]:
        """Write files, and return the outermost paths. A folder keeps none of its earlier files."""
        tops = [self.inputs / top for top in dict.fromkeys(name.split("/")[0] for name in files)]
        for top in filter(Path.is_dir, tops):
            remove(top)
        for name, text in files.items():
            self.write(name, text)
        return tops

    def fill(self, folder: Path, place: str = "") -> None:
        """Copy a folder's contents to that place in the scratch folder."""
        shutil.copytree(folder, self.scratch / place, symlinks=True, dirs_exist_ok=True)

    def keep(self) -> None:
        """Remember the scratch folder as it is now, for `restore`."""
        shutil.copytree(self.scratch, self._root / "kept", symlinks=True)
        self._note_files()

    def restore(self) -> None:
        """Undo whatever programs have done to the scratch folder since `keep`."""
        if all(_state(path) == state for path, state in self._kept.items()):
            return
        self.scratch.chmod(0o755)
        for path in self.scratch.iterdir():
            remove(path)
        self.fill(self._root / "kept")
        self._note_files()

    def _note_files(self) -> None:
        """Date every file and folder to the past, so that any change to it shows."""
        self._hand_over()
        paths = [self.scratch, *self.scratch.rglob("*")]
        for path in paths:
            os.utime(path, (LONG_AGO, LONG_AGO), follow_symlinks=False)
        self._kept = {path: _state(path) for path in paths}

    def _hand_over(self) -> None:
        if self._user:
            for path in (self.scratch, *self.scratch.rglob("*")):
                if path.lstat().st_uid != self._user:
                    os.lchown(path, self._user, self._user)

    def tidy(self, text: str) -> str:
        """Take this sandbox's temporary paths out of a program's words."""
        for folder in (self.scratch, self.inputs, self._root):
            text = text.replace(f"{folder}/", "").replace(str(folder), ".")
        return text

    def run(
        self,
        command: Sequence[StrPath],
        limits: Limits,
        cwd: Path | None = None,
        environment: Mapping[str, str] = {},
        warm: bool = False,
        meanwhile: Callable[[], object] | None = None,
    ) -> Outcome:
        """Run a program, named by its path, with empty standard input.

        `warm` is for `python script.py ...` with the grader's own interpreter and no environment:
        the supervisor is that interpreter already, so a confined fork of it runs the script.
        `meanwhile` is work for this thread, which would otherwise only wait.
        """
        variables = {**self._environment, **self.python.variables, **environment}
        request = [*map(str, command)], str(cwd or self.scratch), variables, tuple(limits), warm
        with self._lock:
            if self._stopped:
                raise SandboxError("the sandbox is closed")
            if not self._supervisor:
                self._supervisor = self._start()
            process = self._supervisor
            _send(process, request)
        assert process.stdout and process.stderr
        if meanwhile:
            meanwhile()
        try:
            reply = marshal.load(process.stdout)
        except EOFError:
            reason = process.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise SandboxError(f"the sandbox stopped: {self.tidy(reason)}") from None
        if isinstance(reply, str):
            raise SandboxError(self.tidy(f"{command[0]} could not be started: {reply}"))
        return outcome_of(reply, self.tidy)

    def stop(self) -> None:
        """End whatever is running. Any thread may call this."""
        with self._lock:
            self._stopped = True
            if self._supervisor and self._supervisor.stdin:
                with suppress(BrokenPipeError):
                    self._supervisor.stdin.close()

    def close(self) -> None:
        self.stop()
        if self._supervisor:
            with self._supervisor:  # Leaving the block closes its pipes and waits for it.
                pass

    def _start(self) -> subprocess.Popen[bytes]:
        command = [OWN_PYTHON, "-c", BOOT]
        user, ruleset, seccomp = self._user, None, b""
        if user:
            self._hand_over()
            os.chown(self._root, 0, user)
            self._root.chmod(0o710)
        if self._isolation == "bubblewrap":
            command = [*self._bubblewrap(), *command]
        if self._isolation == "landlock":
            from nbexact.runner import landlock

            seccomp = landlock.seccomp_filter(landlock.abi())
            ruleset = landlock.ruleset(self._visible, self.inputs, self.scratch)
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=self._environment,
                pass_fds=[] if ruleset is None else [ruleset],
                start_new_session=True,
            )
        finally:
            if ruleset is not None:
                os.close(ruleset)
        _send(process, (_supervisor_code(), (user, ruleset, seccomp)))
        return process

    def _bubblewrap(self) -> list[str]:
        program = shutil.which("bwrap")
        if not program:
            raise SandboxError("bwrap is not installed")
        words: list[StrPath] = [program, "--as-pid-1", "--cap-drop", "ALL"]
        words += [f"--unshare-{kind}" for kind in ("ipc", "pid", "net", "uts")]
        if os.geteuid() == 0:
            # The supervisor keeps what it takes to change user, kill and measure.
            for capability in ("SETUID", "SETGID", "KILL", "DAC_READ_SEARCH", "SYS_PTRACE"):
                words += ["--cap-add", f"CAP_{capability}"]
        words += ["--proc", "/proc", "--dev", "/dev", "--bind", self.scratch, "/dev/shm"]
        shown, links, hidden = self._visible
        for folder in sorted({f for path in (*shown, *links, self.scratch) for f in path.parents}):
            words += ["--dir", folder]  # Left to bubblewrap, they would be closed to others.
        for path in (*shown, self.inputs):
            words += ["--ro-bind", path, path]
        for link, target in links.items():
            words += ["--symlink", target, link]
        stand_in = self._root.parent / "hidden"
        for path in hidden:
            words += ["--ro-bind", stand_in if path.is_dir() else stand_in / "__init__.py", path]
        words += ["--bind", self.scratch, self.scratch, "--chdir", "/"]
        return [*map(str, words), "--remount-ro", "/dev", "--remount-ro", "/"]


@cache
def _supervisor_code() -> object:
    return SourceFileLoader(supervisor.__name__, supervisor.__file__).get_code(supervisor.__name__)


def _send(process: subprocess.Popen[bytes], message: tuple[object, ...]) -> None:
    assert process.stdin
    with suppress(BrokenPipeError):  # The reason comes with the missing reply.
        process.stdin.write(marshal.dumps(message))  # type: ignore[arg-type]
        process.stdin.flush()


def _state(path: Path) -> object:
    try:
        status = path.lstat()
    except OSError:
        return None
    return status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def remove(folder: Path) -> None:
    if folder.is_symlink() or not folder.is_dir():
        return folder.unlink(missing_ok=True)
    try:
        shutil.rmtree(folder)
    except OSError, RecursionError:  # A program locked its folders, or nested them deeply.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, folder], stderr=subprocess.DEVNULL)
