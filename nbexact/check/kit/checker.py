"""The program that students run. It needs only the standard library, on any system."""

import io
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from nbexact.check.compare import Expected
from nbexact.check.diagnosis import named_lines
from nbexact.check.evidence import Prediction
from nbexact.check.lines import Printed, Shape
from nbexact.check.marks import Mark, Marks
from nbexact.check.printed import read_outcome
from nbexact.errors import NbexactError, describe, printable
from nbexact.runner.launch import OUTPUT_FILE, Interface
from nbexact.runner.outcome import Outcome

ANSWERS = "checker/answers.json"
MOST_BYTES, SHOWN_LINES = 1_000_000, 15


class StoredVariant(NamedTuple):
    mistakes: tuple[str, ...]
    reading: str
    advice: str
    number: int


class StoredKey:
    """A case, with the outputs that were worked out when the kit was made."""

    def __init__(self, saved: dict[str, Any]) -> None:
        self.name, self.size, self.is_degenerate = saved["name"], saved["size"], saved["degenerate"]
        self.answers = {name: [Expected(*row) for row in rows] for name, rows in saved["answers"]}
        self.expected, self.paths = dict(saved["expected"]), saved["paths"]
        self.rows = len(saved["answers"][0][1])
        self._predictions, self._zeros = saved["predictions"], saved["zeros"]

    def predict(self, variant: StoredVariant, row: int) -> Prediction:
        return Prediction(*self._predictions[variant.number][row])

    def has_zero(self, variant: StoredVariant) -> bool:
        return bool(self._zeros[variant.number])


class Kit:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        saved = json.loads((folder / ANSWERS).read_bytes())
        self.shape = Shape(saved["line"], saved["summary"], saved["classes"])
        self.readings, self.tolerance = saved["readings"], saved["tolerance"]
        self._seconds = saved["seconds"]
        driver = saved["driver"] and folder / saved["driver"]
        self.interface = Interface(saved["name"], saved["arguments"], driver)
        self.keys = [StoredKey(case) for case in saved["cases"]]
        self._variants = [
            StoredVariant(tuple(names), reading, advice, number)
            for number, (names, reading, advice) in enumerate(saved["variants"])
        ]

    def variants(self, size: int) -> list[StoredVariant]:
        return [variant for variant in self._variants if len(variant.mistakes) == size]

    def advice(self, mistake: str, variant: StoredVariant) -> str:
        return variant.advice

    def paths(self, key: StoredKey) -> list[Path]:
        return [self._folder / path for path in key.paths]

    def run(self, command: Sequence[str], key: StoredKey, scratch: Path) -> Outcome:
        output = scratch / OUTPUT_FILE
        output.unlink(missing_ok=True)
        train, test = self.paths(key)
        outcome = _run([*command, *self.interface.filled(train, test, output)], self._seconds)
        return outcome.with_output(output, MOST_BYTES) if self.interface.writes_a_file else outcome


def _run(command: Sequence[str], seconds: float) -> Outcome:
    """Send the output to files, so that a child that the program leaves behind holds nothing up."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        environment = {**os.environ, "PYTHONUTF8": "1", "MPLBACKEND": "agg"}
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, env=environment
        )
        try:
            breach = _wait_for(child, [output, errors], seconds)
        finally:
            child.kill()
        texts = []
        for file in output, errors:
            file.seek(0)
            texts.append(file.read(MOST_BYTES).decode("utf-8-sig", "replace"))
    outcome = Outcome.of(child.wait(), texts[0], texts[1])
    return outcome._replace(verdict=breach, crash=None) if breach else outcome


def _wait_for(child: subprocess.Popen[bytes], outputs: Sequence[IO[bytes]], seconds: float) -> Any:
    """Return the verdict for the limit that the program breaks, or None if it ends within them."""
    waiter = threading.Thread(target=child.wait, daemon=True)
    waiter.start()
    for _ in range(int(10 * seconds) + 1):
        waiter.join(0.1)
        if any(os.fstat(file.fileno()).st_size > MOST_BYTES for file in outputs):
            return "output-limit"
        if not waiter.is_alive():
            return None
    return "timeout"


def check(kit: Kit, words: Sequence[str]) -> tuple[bool, str]:
    """Return whether the program passes, and the report."""
    runs: list[tuple[Any, Printed]] = []
    complaints = {}
    with tempfile.TemporaryDirectory(prefix="checker-") as scratch:
        command = kit.interface.runnable(words or [str(kit.interface.module_here())], Path(scratch))
        has_hung = False
        for key in kit.keys:
            outcome: Outcome | None = None if has_hung else kit.run(command, key, Path(scratch))
            has_hung = not outcome or outcome.verdict == "timeout"
            runs.append((key, read_outcome(kit.shape, key.rows, outcome)))
            complaints[key.name] = outcome.stderr if outcome else ""
    marks = Marks(kit, runs, kit.tolerance)
    lines = [f"{mark.verdict:<12} {mark.key.name}  {mark.detail}".rstrip() for mark in marks.cases]
    passed = sum(mark.verdict == "passed" for mark in marks.cases)
    lines += ["", f"{passed} of {len(marks.cases)} cases pass."]
    lines += [*named_lines(marks.mistakes, marks.rivals), *marks.notes]
    if marks.failed:
        smallest = min(marks.failed, key=lambda mark: (mark.key.is_degenerate, mark.key.size))
        lines += _failure(kit, smallest, complaints[smallest.key.name])
    else:
        lines.append("Grading runs other cases too.")
    return not marks.failed, "\n".join(lines)


def _failure(kit: Kit, mark: Mark, complaint: str) -> list[str]:
    train, test = map(os.path.normpath, kit.paths(mark.key))
    lines = [
        "",
        f"Start with the case {mark.key.name}:",
        f"  training  {train}",
        f"  test      {test}",
        f"  expected  {os.path.join(os.path.dirname(train), 'expected.txt')}",
    ]
    if mark.verdict == "crashed":
        lines += ["", *complaint.splitlines()[-SHOWN_LINES:]]
    return lines


def main(folder: Path) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = sys.argv[2:] if sys.argv[1:2] == ["--"] else sys.argv[1:]
    try:
        if words in (["-h"], ["--help"]):
            print((folder / "README.txt").read_text("utf-8"))
            return 0
        passes, report = check(Kit(folder), words)
    except (NbexactError, OSError) as error:
        print(f"{describe(error)}. See README.txt.", file=sys.stderr)
        return 2
    except ModuleNotFoundError:  # Only the grader has the library that reads other encodings.
        print("Your program is not in UTF-8. Save it as UTF-8, and try again.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    print(printable(report, keep="\n\t"))
    return 0 if passes else 1
