"""A launched program's `sitecustomize`: reports its crash and its missing imports as facts.

Each report is a line on standard error, which `crash.read_errors` takes out again.
"""

import os
import sys
from typing import Any

from nbexact.runner.inside import placeholders

MARK = "\0nbexact "


def report(kind: str, facts: Any) -> None:
    own, sys.path[:] = sys.path[:], sys.path[1:]  # The student may have a json.py or a token.py.
    try:
        import json
    finally:
        sys.path[:] = own
    os.write(2, (MARK + json.dumps([kind, facts]) + "\n").encode("ascii"))


def on_crash(kind: Any, error: Any, trace: Any) -> None:
    sys.path[0] = HERE
    from nbexact.runner.inside import errors

    errors.print_traceback(error, trace)
    sys.stderr.flush()
    report("crash", errors.describe(error, trace, FOLDER))


if __name__ == "sitecustomize":
    HERE, FOLDER = os.path.dirname(__file__), os.environ["HOME"]
    sys.path.remove(HERE)
    sys.excepthook = on_crash
    placeholders.install(FOLDER, lambda *facts: report("absent", facts), False)
