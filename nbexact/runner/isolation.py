"""Choose the level of isolation, and make and clear away the sandboxes of a run."""

import atexit
import os
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nbexact.errors import NbexactError, describe
from nbexact.files import StrPath
from nbexact.runner.environments import Environment
from nbexact.runner.interpreters import OWN_PYTHON, describe_python
from nbexact.runner.process import Limits
from nbexact.runner.sandbox import Sandbox, SandboxError, remove
from nbexact.runner.visible_paths import PACKAGE, visible_paths

MECHANISMS = ("bubblewrap", "landlock")
STAND_IN = "raise ModuleNotFoundError('this module is hidden from submissions')\n"
BLOCKED_ADVICE = (
    "bubblewrap is installed, but it may not make namespaces here. On Ubuntu 24.04, allow that "
    "with `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. In a container, run "
    "nbexact on the host instead, or on Linux 6.2 or later, where Landlock needs no permission"
)


class Runner:
    """Makes the sandboxes of one grading run. Several threads may use it at once."""

    def __init__(self, isolation: str, python: StrPath | None = None) -> None:
        self._base = Environment(describe_python(str(python or OWN_PYTHON)))
        self.python = self._base.python.executable
        self._open: set[Sandbox] = set()
        self._changed = threading.Condition()
        self._closed = False
        self._root = Path(tempfile.mkdtemp(prefix="nbexact-")).resolve()
        atexit.register(remove, self._root)  # A thread that outlives `close` may write there.
        try:
            (self._root / "hidden").mkdir()
            (self._root / "hidden/__init__.py").write_text(STAND_IN)
            for name, mode in ((".", 0o711), ("hidden", 0o755), ("hidden/__init__.py", 0o644)):
                (self._root / name).chmod(mode)
            self._choose(isolation)
        except BaseException:
            self.close()
            raise

    def _choose(self, wanted: str) -> None:
        """Settle on the first level under which Python runs and cannot read this package."""
        probe = f"try: open({str(PACKAGE / 'errors.py')!r})\nexcept IOError: print('hidden')"
        reasons = []
        levels = MECHANISMS if wanted == "auto" else (wanted,)
        for level in levels:
            self.isolation = level
            if level == "none":
                return
            try:
                if not os.path.exists(f"/proc/self/task/{os.getpid()}/children"):
                    raise SandboxError("needs Linux, with its lists of child processes in /proc")
                with self.sandbox() as sandbox:
                    outcome = sandbox.run([self.python, "-c", probe], Limits())
                if outcome.stdout == "hidden\n":
                    return
                raise SandboxError(outcome.stderr.strip() or "nbexact's own files stay readable")
            except (NbexactError, OSError) as error:
                reasons.append(f"{level}: {describe(error)}")
        is_blocked = wanted in ("auto", "bubblewrap") and shutil.which("bwrap")
        advice = BLOCKED_ADVICE if is_blocked else "Use Linux with bubblewrap installed"
        raise NbexactError(
            f"cannot isolate programs here ({'; '.join(reasons)}). {advice}. Or give "
            "--isolation none, on a machine that holds nothing of value"
        )

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """Yield a temporary folder that no program can read."""
        folder = Path(tempfile.mkdtemp(dir=self._root))
        try:
            yield folder
        finally:
            remove(folder)

    @contextmanager
    def sandbox(
        self, tools: Iterable[str] = (), python: Environment | None = None
    ) -> Iterator[Sandbox]:
        """Yield a new sandbox, in which these tools and this Python environment work."""
        python = python or self._base
        visible = visible_paths(python.python.executable, tuple(tools), python.folders)
        with self._changed:
            if self._closed:
                raise SandboxError("grading has stopped")
            root = Path(tempfile.mkdtemp(dir=self._root))
            sandbox = Sandbox(self.isolation, root, visible, python)
            self._open.add(sandbox)
        try:
            yield sandbox
        finally:
            sandbox.close()
            remove(root)
            with self._changed:
                self._open.remove(sandbox)
                self._changed.notify_all()

    def close(self) -> None:
        """End every program still running and remove the temporary files."""
        with self._changed:
            self._closed = True
            for sandbox in self._open:
                sandbox.stop()
            self._changed.wait_for(lambda: not self._open, timeout=5)
        remove(self._root)


def choose_isolation(wanted: str) -> str:
    """Return the level that `wanted` means here, or raise an NbexactError that says what to do."""
    runner = Runner(wanted)
    runner.close()
    return runner.isolation
