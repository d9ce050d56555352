"""Landlock confines the file system. A seccomp filter covers what Landlock leaves open."""

import ctypes
import errno
import os
import struct
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from nbexact.errors import NbexactError
from nbexact.runner.visible_paths import VisiblePaths

CREATE_RULESET, ADD_RULE = 444, 445
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, TRUNCATE = 1, 2, 4, 8, 1 << 14
READ = EXECUTE | READ_FILE | READ_DIR
FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE
EVERYTHING, LEAST_ABI = (1 << 15) - 1, 3  # The first ABI that can keep a file from truncation.
SCOPE_SIGNAL, SIGNAL_ABI = 2, 6
DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
HARDWARE = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu")

MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
# Each row has the system call numbers of those two machines, from the kernel's tables.
REFUSED = {
    "socket, io_uring_setup": ([41, 425], [198, 425]),
    "System V IPC": ([29, 30, 31, 64, 65, 66, 68, 69, 70, 71, 220], [*range(186, 197)]),
    "mq_open, mq_unlink": ([240, 241], [180, 181]),
    "keyrings": ([248, 249, 250], [217, 218, 219]),
    "unshare, setns, syslog, inotify_add_watch": ([272, 308, 103, 254], [97, 268, 116, 27]),
    "priority and scheduling": ([141, 142, 144, 203, 251, 314], [140, 118, 119, 122, 30, 274]),
    "extended attributes": ([188, 189, 190, 197, 198, 199], [5, 6, 7, 14, 15, 16]),
}
IGNORED = {  # These report success and do nothing, so that copying a file still works.
    "chmod": ([90, 91, 268], [52, 53]),
    "chown": ([92, 93, 94, 260], [54, 55]),
    "utime": ([132, 235, 261, 280], [88]),
    "setsid, setpgid": ([112, 109], [157, 154]),
}
SIGNALS = ([62, 129, 200, 234, 297, 424], [129, 130, 131, 138, 240, 424])
ONLY_IF = {  # The numbers, then: this argument, under this mask, must have this value.
    "socketpair, of streams, which can reach no address": ((53, 199), 1, 0xF, 1),
    "prlimit64, on the caller": ((302, 261), 0, 0xFFFFFFFF, 0),
}
NEVER_WITH = {  # The numbers, and the values refused as the second argument.
    "fcntl: F_SETOWN and F_SETOWN_EX, which aim a file's signals at a process": ((72, 25), (8, 15)),
    "ioctl: FIOSETOWN and SIOCSPGRP, which do the same": ((16, 29), (0x8901, 0x8902)),
}
LAST_KNOWN_CALL = 450
LOAD, AND, IF_EQUAL, IF_GREATER, RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
ALLOW, ERRNO = 0x7FFF0000, 0x00050000
CALL_AT, MACHINE_AT, ARGUMENTS_AT = 0, 4, 16
"""Offsets in the kernel's `seccomp_data`."""

_libc = ctypes.CDLL(None, use_errno=True)


def _call(*arguments: int | bytes | None) -> int:
    result: int = _libc.syscall(*(ctypes.c_long(a) if type(a) is int else a for a in arguments))
    if result < 0:
        raise NbexactError(f"Landlock is not available: {os.strerror(ctypes.get_errno())}")
    return result


def abi() -> int:
    if sys.platform != "linux" or os.uname().machine not in MACHINES or sys.maxsize < 2**32:
        raise NbexactError(f"needs 64-bit Linux on {' or '.join(MACHINES)}")
    version = _call(CREATE_RULESET, None, 0, 1)
    if version < LEAST_ABI:
        raise NbexactError("needs Linux 6.2 or later")
    return version


def ruleset(visible: VisiblePaths, inputs: Path, scratch: Path) -> int:
    """Return the descriptor of a ruleset, which the supervisor applies to each program."""
    attributes = struct.pack("QQQ", EVERYTHING, 0, SCOPE_SIGNAL if abi() >= SIGNAL_ABI else 0)
    descriptor = _call(CREATE_RULESET, attributes, len(attributes), 0)
    rules = [(scratch, EVERYTHING), (inputs, READ)]
    rules += [(Path(device), READ_FILE | WRITE_FILE | TRUNCATE) for device in DEVICES]
    rules += [(Path(path), READ) for path in HARDWARE if os.path.exists(path)]
    rules += [rule for path in visible.shown for rule in _readable(path, visible.hidden)]
    for path, rights in rules:
        opened = os.open(path, os.O_PATH)
        try:
            rule = struct.pack("=Qi", rights if path.is_dir() else rights & FILE_RIGHTS, opened)
            _call(ADD_RULE, descriptor, 1, rule, 0)
        finally:
            os.close(opened)
    return descriptor


def _readable(path: Path, hidden: list[Path]) -> Iterator[tuple[Path, int]]:
    """Landlock can only grant, so hiding something means granting each of its neighbours."""
    inside = [exception for exception in hidden if exception.is_relative_to(path)]
    if not inside:
        yield path, READ
    elif path not in inside:
        yield path, READ_DIR
        for entry in path.iterdir():
            if not entry.is_symlink():
                yield from _readable(entry, inside)


@cache
def seccomp_filter(version: int) -> bytes:
    """Return the BPF program that judges each system call, for this version of Landlock."""
    machine = os.uname().machine
    column = list(MACHINES).index(machine)
    # An instruction is an operation, how many to skip if true and if false, and an operand.
    allow = (RETURN, 0, 0, ALLOW)
    refuse = (RETURN, 0, 0, ERRNO | errno.EPERM)
    unknown = (RETURN, 0, 0, ERRNO | errno.ENOSYS)
    report_success = (RETURN, 0, 0, ERRNO)
    refused = list(REFUSED.values())
    if version < SIGNAL_ABI:
        refused.append(SIGNALS)

    program = [(LOAD, 0, 0, MACHINE_AT), (IF_EQUAL, 1, 0, MACHINES[machine]), unknown]
    program += [(LOAD, 0, 0, CALL_AT), (IF_GREATER, 0, 1, LAST_KNOWN_CALL), unknown]
    for row in refused:
        for number in row[column]:
            program += [(IF_EQUAL, 0, 1, number), refuse]
    for row in IGNORED.values():
        for number in row[column]:
            program += [(IF_EQUAL, 0, 1, number), report_success]
    for numbers, argument, mask, value in ONLY_IF.values():
        rule = [_load_argument(argument), (AND, 0, 0, mask), (IF_EQUAL, 0, 1, value), allow, refuse]
        program += [(IF_EQUAL, 0, len(rule), numbers[column]), *rule]
    for numbers, values in NEVER_WITH.values():
        rule = [_load_argument(1)]
        for value in values:
            rule += [(IF_EQUAL, 0, 1, value), refuse]
        rule.append(allow)
        program += [(IF_EQUAL, 0, len(rule), numbers[column]), *rule]
    program.append(allow)
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def _load_argument(index: int) -> tuple[int, int, int, int]:
    return LOAD, 0, 0, ARGUMENTS_AT + 8 * index
