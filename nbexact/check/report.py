"""What every check returns, and how it is written as text or JSON."""

import json
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from textwrap import indent
from typing import Any

from nbexact.check.compare import FAULTS, ROUNDING, Judgement
from nbexact.check.diagnosis import named_lines
from nbexact.check.finding import Finding
from nbexact.errors import printable

BANDS = (1e-15, 1e-12, 1e-9, 1e-6, 1e-3)
MOST_LISTED = 3
BAR = 30
MOST_ULPS = 1e6
"""Beyond this, an error is no matter of rounding."""
NOT_SAVED = "To keep this input, give --save DIR."
MOST_CHARACTERS = 4000


@dataclass
class Report:
    subject: str
    judgements: Sequence[Judgement] = ()
    """Every answer that was compared."""
    findings: Sequence[Finding] = ()
    """Worst first."""
    mistakes: Mapping[str, str] = field(default_factory=dict)
    """The advice for each mistake, by its id."""
    rivals: Mapping[str, str] = field(default_factory=dict)
    """The same for mistakes that fit equally well, and that are not guessed between."""
    notes: list[str] = field(default_factory=list)
    example: str = ""
    """A small failing input with its worked calculation."""
    extra: dict[str, Any] = field(default_factory=dict)
    """More keys for the JSON."""

    @property
    def agrees(self) -> bool:
        return not self.findings

    def text(self) -> str:
        verdict = "AGREES with" if self.agrees else "DISAGREES with"
        if self.findings and all(finding.verdict == "skipped" for finding in self.findings):
            verdict = "COULD NOT BE CHECKED against"
        kinds, names = Counter(j.kind for j in self.judgements), FAULTS | ROUNDING
        tally = ", ".join(f"{kinds[kind]} {name}" for kind, name in names.items() if kinds[kind])
        head = [f"{self.subject} {verdict} the exact answers."]
        if self.findings:
            head.append(f"Worst: {self.findings[0]}")
        elif inexact := [judgement for judgement in self.judgements if judgement.absolute]:
            worst = max(inexact, key=lambda judgement: judgement.absolute)
            head.append(f"Worst: expected {worst.exact!r}, got {worst.actual!r}{errors(worst)}")
        others = [f"  {finding}" for finding in self.findings[1 : MOST_LISTED + 1]]
        if (unlisted := len(self.findings) - 1 - MOST_LISTED) > 0:
            others.append(f"  and {unlisted} more, which --format json lists")
        parts = [
            head,
            [*named_lines(self.mistakes, self.rivals), *self.notes],
            [f"{len(self.judgements)} answers: {tally}.", *self._histogram()] if tally else [],
            ["Also:", *others] if others else [],
            [self.example] if self.example else [],
        ]
        return printable("\n\n".join("\n".join(part) for part in parts if part), keep="\n") + "\n"

    def _histogram(self) -> list[str]:
        """Count the answers by their relative error."""
        names = ["none", *(f"up to {band:.0e}" for band in BANDS), "more"]
        counts = Counter(sum(j.relative > band for band in (0, *BANDS)) for j in self.judgements)
        rows = [(names[i], counts[i]) for i in range(min(counts), max(counts) + 1)]
        tallest = max(counts.values())
        bars = [f"  {name:<12}{n:>7} {'#' * -(-BAR * n // tallest)}".rstrip() for name, n in rows]
        return ["Relative error:", *bars]

    def json(self) -> str:
        findings = [
            {"kind": f.kind, "where": f.where, "message": f.message, "input": f.input}
            | _errors_record([f.judgement] if f.judgement else [])
            for f in self.findings
        ]
        record = {
            "agrees": self.agrees,
            "mistakes": list(self.mistakes),
            "rivals": list(self.rivals),
            "advice": {**self.mistakes, **self.rivals},
            "findings": findings,
            "notes": self.notes,
            "answers": Counter(judgement.kind for judgement in self.judgements),
            "worst": _errors_record(self.judgements),
        }
        return json.dumps(record | self.extra, indent=1, allow_nan=False) + "\n"


def _errors_record(judgements: Sequence[Judgement]) -> dict[str, Any]:
    """Return the greatest errors. JSON has no infinity, so that is null."""
    names = ("absolute", "relative", "ulps") if judgements else ()
    worst = {name: max(getattr(judgement, name) for judgement in judgements) for name in names}
    return {name: value if isfinite(value) else None for name, value in worst.items()}


def errors(judgement: Judgement) -> str:
    """Write the three errors in brackets, if they are of any use."""
    if not 0 < judgement.relative < float("inf"):
        return ""
    if judgement.ulps > MOST_ULPS:
        return f" (off by {judgement.absolute:.2g})"
    sizes = f"absolute {judgement.absolute:.1e}, relative {judgement.relative:.1e}"
    return f" ({sizes}, {judgement.ulps:.3g} ULP)"


def excerpt(text: str, most_lines: int = 40) -> str:
    """Cut a text to a readable length."""
    lines = text.rstrip("\n").split("\n")
    kept = "\n".join(lines[:most_lines])[:MOST_CHARACTERS]
    left = len(lines) - kept.count("\n") - 1
    return f"{kept}\n... and {left} more lines" if left else kept


def titled(title: str, text: str, most_lines: int = 40) -> str:
    return f"{title}\n" + indent(excerpt(text, most_lines), "    ")


def save_command(folder: Path, arguments: Sequence[object]) -> str:
    """Save the `nbexact` command that shows the failure again, and return the lines that say so."""
    command = shlex.join(["nbexact", *map(str, arguments)])
    script = f"cd {shlex.quote(str(Path.cwd()))} &&\n{command}\n"
    (folder / "reproduce.sh").write_text(script, "utf-8", "surrogateescape")
    return titled(f"Saved in {folder}. To see it again:", command)
