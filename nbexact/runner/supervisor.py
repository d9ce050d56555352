"""Start programs, hold them to their limits, and end whatever they leave behind.

`serve` is the first process of each sandbox. It is sent there as compiled code, since nbexact is
hidden inside, and starts once a submission, so it imports only a few quick standard modules.
"""

import gc
import marshal
import os
import select
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

Report = tuple[str, int, bytes, bytes, float]
"""The limit broken, if any; the exit status; standard output; standard error; seconds used."""

TICK = 0.02
MAX_THREADS = 256
MAX_FILE_BYTES = 256 * 2**20
MAX_DISK_BYTES, BLOCK = 512 * 2**20, 4096
"""For all of a sandbox's files. Each counts as a block at least, which limits their number."""
KEPT_ERROR_BYTES = 32_768
PATIENCE = 30
"""However busy the machine, a program ends after this many times its limit by the clock."""

CALLS_UNDER_A_SCRIPT = 3
"""The calls that lie under a forked script, and that must not count against its recursion."""

SIGKILL = 9
PR_SET_DUMPABLE, PR_SET_SECCOMP, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 4, 22, 36, 38
LANDLOCK_RESTRICT_SELF = 446
ADDR_NO_RANDOMIZE = 0x40000
S_IFMT, S_IFDIR = 0o170000, 0o040000


def watch(
    pid: int,
    pipes: tuple[int, int],
    seconds: float,
    megabytes: int,
    output: int,
    requests: int | None = None,
    disk: Disk | None = None,
) -> Report:
    """Follow a process group until its leader ends or it breaks a limit, then kill the group.

    `requests` is a pipe that closes when the caller has gone. A sandbox gives the `disk` to watch,
    and all its children count.
    """
    stdout, stderr = pipes
    received = {stdout: bytearray(), stderr: bytearray()}
    poll = select.poll()
    for descriptor in (stdout, stderr, requests):
        if descriptor is not None:
            poll.register(descriptor, select.POLLIN)

    def read(wait: float) -> bool:
        events = poll.poll(wait * 1000)
        for descriptor, _ in events:
            if descriptor == requests:
                raise EOFError
            if chunk := os.read(descriptor, 65_536):
                received[descriptor] += chunk
            else:
                poll.unregister(descriptor)
                reading.remove(descriptor)
        del received[stderr][KEPT_ERROR_BYTES:-KEPT_ERROR_BYTES]
        return bool(events)

    reading = set(pipes)
    start = sampled = time.monotonic()
    breach = ""
    ended = status = 0
    working = idle = 0.0
    pause = TICK / 256
    try:
        while not (breach or ended):
            if not read(TICK if reading else 0) and not reading:
                pause = min(2 * pause, TICK)  # A program usually exits just after its pipes close.
                time.sleep(pause)
            ended, status = os.waitpid(pid, os.WNOHANG)
            now = time.monotonic()
            if len(received[stdout]) > output:
                breach = "output-limit"
            elif not ended and now - sampled >= TICK:
                tree = _children(os.getpid()) if disk else [pid]
                threads, resident, processor, runnable = _usage(tree)
                # Time counts while the program computes or sleeps, not while it queues for a
                # processor, so that a verdict does not depend on what else the machine does.
                working = max(working, processor)
                if not runnable:
                    idle += now - sampled
                sampled = now
                elapsed = now - start
                counted = min(elapsed, working + idle)
                if resident > megabytes * 2**20 or threads > MAX_THREADS:
                    breach = "memory"
                elif disk and disk.is_overfull(tree):
                    breach = "output-limit"
                elif counted > seconds or elapsed / PATIENCE > seconds:
                    breach = "timeout"
    finally:
        _kill(-pid)
        if not ended:
            status = os.waitpid(pid, 0)[1]
    deadline = time.monotonic() + 1  # Something detached may still be writing.
    while len(received[stdout]) <= output and time.monotonic() < deadline and read(0):
        pass
    return (
        "output-limit" if len(received[stdout]) > output else breach,
        os.waitstatus_to_exitcode(status),
        bytes(received[stdout][:output]),
        bytes(received[stderr]),
        time.monotonic() - start,
    )


class Disk:
    """Measures a sandbox's files. The disk's free space tells nothing, as others change it too."""

    def __init__(self, folder: str) -> None:
        self._folder, self._due, self._locked_since = folder, 0.0, 0.0

    def is_overfull(self, processes: list[int]) -> bool:
        """While processes run, measuring takes a twentieth of the time at most."""
        start = time.monotonic()
        if processes and start < self._due:
            return False
        try:
            used = self._used(processes)
        except OSError:  # A folder that stays locked could hide anything.
            self._locked_since = self._locked_since or start
            return bool(processes) and start - self._locked_since > 1
        self._due, self._locked_since = start + 20 * (time.monotonic() - start), 0.0
        return used > MAX_DISK_BYTES

    def _used(self, processes: list[int]) -> int:
        """Count the deleted files that are still open too."""
        sizes: dict[int, int] = {}
        paths = [self._folder]
        for path in paths:
            try:
                status = os.lstat(path)
                sizes[status.st_ino] = max(512 * status.st_blocks, BLOCK)
                if status.st_mode & S_IFMT == S_IFDIR:
                    paths += [f"{path}/{name}" for name in os.listdir(path)]
            except FileNotFoundError, NotADirectoryError:
                continue
            if len(paths) > MAX_DISK_BYTES / BLOCK:
                return MAX_DISK_BYTES + 1
        for path in [path for pid in processes for path in _entries(f"/proc/{pid}/fd")]:
            try:
                if not (status := os.stat(path)).st_nlink:
                    sizes[status.st_ino] = 512 * status.st_blocks
            except OSError:
                continue
        return sum(sizes.values())


def _read(path: str) -> bytes:
    """Read from /proc. Nothing is there once a process has gone, or on another system."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def _entries(folder: str) -> list[str]:
    try:
        return [f"{folder}/{name}" for name in os.listdir(folder)]
    except OSError:
        return []


def _threads(pid: int) -> list[str]:
    return _entries(f"/proc/{pid}/task")


def _children(pid: int) -> list[int]:
    return [int(child) for thread in _threads(pid) for child in _read(f"{thread}/children").split()]


def _usage(tree: list[int]) -> tuple[int, int, float, bool]:
    """Total the threads, resident bytes and processor seconds, and say if any thread can run."""
    threads = pages = ticks = 0
    runnable = False
    for pid in tree:
        # The fields after the name are those of proc_pid_stat(5), from the third on.
        fields = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
        if fields and threads <= MAX_THREADS:
            threads += int(fields[17])
            pages += int(fields[21])
            ticks += sum(map(int, fields[11:15]))
            runnable = runnable or any(
                _read(f"{thread}/stat").rpartition(b")")[2][1:2] in (b"R", b"D")
                for thread in _threads(pid)
            )
            tree += _children(pid)
    return threads, pages * os.sysconf("SC_PAGE_SIZE"), ticks / os.sysconf("SC_CLK_TCK"), runnable


def _kill(pid: int) -> None:
    try:  # noqa: SIM105 (contextlib is slow to import)
        os.kill(pid, SIGKILL)
    except ProcessLookupError, PermissionError:
        pass


def _end_orphans() -> None:
    """Kill what left the process group. Orphans come to the supervisor, a generation at a time."""
    while orphans := _children(os.getpid()):
        for orphan in orphans:
            _kill(orphan)
        for orphan in orphans:
            os.waitpid(orphan, 0)


def serve(user: int | None, ruleset: int | None, seccomp: bytes, modules: set[str]) -> None:
    """Run each command that arrives on standard input, and answer with a Report or a problem.

    `modules` are those that the interpreter had when it started.
    """
    confine = _confinement(user, ruleset, seccomp)
    compile("", "", "exec")  # The first call is slow, so spare each fork that.
    gc.freeze()  # Or a fork would copy every page, to collect garbage as it exits.
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr, attr-defined, unused-ignore]
        command, folder, environment, limits, warm = marshal.load(sys.stdin.buffer)
        seconds, megabytes, output = limits
        stdout, stderr, failure = os.pipe(), os.pipe(), os.pipe()
        disk = Disk(os.environ["HOME"])
        if not (pid := os.fork()):
            try:
                for number, source in enumerate((os.open(os.devnull, 0), stdout[1], stderr[1])):
                    os.dup2(source, number)
                if user:  # So that this user can open /dev/stdout and /dev/stderr.
                    os.fchmod(1, 0o666)
                    os.fchmod(2, 0o666)
                confine(megabytes)
                os.chdir(folder)
                if not warm:
                    os.execve(command[0], command, environment)
                os.closerange(3, 256)
            except BaseException as error:
                os.write(failure[1], ascii(error).encode())
                os._exit(127)
            return _be_script(command, modules)
        for pipe in (stdout, stderr, failure):
            os.close(pipe[1])
        try:
            problem = os.read(failure[0], 4096).decode()
            pipes = stdout[0], stderr[0]
            report = watch(pid, pipes, seconds, megabytes, output, requests=0, disk=disk)
        finally:
            _end_orphans()
        if not report[0] and disk.is_overfull([]):
            report = ("output-limit", *report[1:])
        for pipe in (stdout, stderr, failure):
            os.close(pipe[0])
        sys.stdout.buffer.write(marshal.dumps(problem or report))
        sys.stdout.buffer.flush()
    os._exit(0)


def _be_script(command: list[str], modules: set[str]) -> None:
    """Undo what the supervisor did to this interpreter, and go on as `python script.py ...` does.

    The script is run by the very function that Python uses. Python then exits as usual.
    """
    import _signal  # type: ignore[import-not-found]
    import builtins
    import ctypes

    libc = ctypes.CDLL(None)
    libc.fopen.restype = ctypes.c_void_p
    if sys.platform == "linux":
        libc.prctl(PR_SET_DUMPABLE, *map(ctypes.c_long, (1, 0, 0, 0)))
    _signal.signal(_signal.SIGINT, _signal.default_int_handler)
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_IGN)
    for name in sys.modules.keys() - modules:
        del sys.modules[name]
    main = sys.modules["__main__"] = type(sys)("__main__")
    vars(main).update(__builtins__=builtins)
    sys.orig_argv, sys.argv = command, command[1:]
    sys.path.insert(0, os.path.dirname(command[1]))
    sys.setrecursionlimit(sys.getrecursionlimit() + CALLS_UNDER_A_SCRIPT)
    path = os.fsencode(command[1])
    file = ctypes.c_void_p(libc.fopen(path, b"rb"))
    sys.exit(1 if ctypes.pythonapi.PyRun_SimpleFileExFlags(file, path, 1, None) else 0)


def _confinement(user: int | None, ruleset: int | None, seccomp: bytes) -> Callable[[int], None]:
    """Set what every program inherits, and return what each must do to itself on starting."""
    import _signal
    import ctypes
    import resource

    libc = ctypes.CDLL(None, use_errno=True)

    def call(function: str, *arguments: object) -> None:
        words = [ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
        if getattr(libc, function)(*words):
            raise OSError(ctypes.get_errno(), f"{function} was refused")

    def cap(kind: int, most: int) -> None:
        allowed = resource.getrlimit(kind)[1]
        most = most if allowed == resource.RLIM_INFINITY else min(most, allowed)
        resource.setrlimit(kind, (most, most))

    if sys.platform == "linux":
        call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        call("prctl", PR_SET_DUMPABLE, 0, 0, 0, 0)  # No program may trace us or open our pipes.
        call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        libc.personality(ADDR_NO_RANDOMIZE)  # Where allowed, stray reads repeat from run to run.
    cap(resource.RLIMIT_CORE, 0)
    cap(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
    os.umask(0o022)
    for number in (_signal.SIGINT, _signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)

    def confine(megabytes: int) -> None:
        os.setsid()
        if sys.platform == "linux":
            # `watch` enforces the limits. These two hold a runaway between its samples.
            everyone = int(_read("/proc/loadavg").split()[3].partition(b"/")[2])
            cap(resource.RLIMIT_NPROC, everyone + 4 * MAX_THREADS)
            cap(resource.RLIMIT_DATA, (2 * megabytes + 1024) * 2**20)
        if user:
            os.setgroups([])
            os.setgid(user)
            os.setuid(user)
        if user or ruleset:
            call("capset", (ctypes.c_uint32 * 2)(0x20080522, 0), bytes(24))  # Version 3; none.
        if ruleset:
            call("syscall", LANDLOCK_RESTRICT_SELF, ruleset, 0)
            os.close(ruleset)
            code = ctypes.create_string_buffer(seccomp)
            program = (ctypes.c_ulong * 2)(len(seccomp) // 8, ctypes.addressof(code))
            call("prctl", PR_SET_SECCOMP, 2, program, 0, 0)

    return confine
