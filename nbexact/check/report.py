"""What every check returns, and how it is written as text or JSON."""

import json
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, isfinite
from pathlib import Path
from textwrap import indent
from typing import Any

from nbexact.check.compare import FAULTS, ROUNDING, Judgement
from nbexact.check.diagnosis import named_lines
from nbexact.check.finding import Finding
from nbexact.errors import printable

BANDS = (1e-15, 1e-12, 1e-9, 1e-6, 1e-3)
MOST_LISTED = 3
LONGEST_BAR = 30
MOST_ULPS = 1e6
"""Beyond this, an error is no matter of rounding."""
NOT_SAVED = "To keep this input, give --save DIR."
LONGEST_EXCERPT = 4000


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
        parts = [
            self._headline(),
            [*named_lines(self.mistakes, self.rivals), *self.notes],
            self._tally(),
            self._other_findings(),
            [self.example] if self.example else [],
        ]
        paragraphs = ["\n".join(lines) for lines in parts if lines]
        return printable("\n\n".join(paragraphs), keep="\n") + "\n"

    def _headline(self) -> list[str]:
        if self.agrees:
            verdict = "AGREES with"
        elif all(finding.verdict == "skipped" for finding in self.findings):
            verdict = "COULD NOT BE CHECKED against"
        else:
            verdict = "DISAGREES with"
        lines = [f"{self.subject} {verdict} the exact answers."]
        if self.findings:
            lines.append(f"Worst: {self.findings[0]}")
        elif inexact := [judgement for judgement in self.judgements if judgement.absolute]:
            worst = max(inexact, key=lambda judgement: judgement.absolute)
            values = f"{worst.actual!r} for {worst.exact!r}{errors(worst)}"
            lines.append(f"The largest difference is allowed: {values}.")
        return lines

    def _other_findings(self) -> list[str]:
        others = self.findings[1:]
        if not others:
            return []
        lines = ["Also:", *(f"  {finding}" for finding in others[:MOST_LISTED])]
        if len(others) > MOST_LISTED:
            lines.append(f"  and {len(others) - MOST_LISTED} more, which --format json lists")
        return lines

    def _tally(self) -> list[str]:
        counts = Counter(judgement.kind for judgement in self.judgements)
        names = FAULTS | ROUNDING
        tally = ", ".join(f"{counts[kind]} {name}" for kind, name in names.items() if counts[kind])
        if not tally:
            return []
        return [f"{len(self.judgements)} answers: {tally}.", *self._histogram()]

    def _histogram(self) -> list[str]:
        """Count the answers by their relative error."""
        names = ["none", *(f"up to {band:.0e}" for band in BANDS), "more"]
        counts = Counter(map(_band_of, self.judgements))
        tallest = max(counts.values())
        lines = ["Relative error:"]
        for band in range(min(counts), max(counts) + 1):
            bar = "#" * ceil(LONGEST_BAR * counts[band] / tallest)
            lines.append(f"  {names[band]:<12}{counts[band]:>7} {bar}".rstrip())
        return lines

    def json(self) -> str:
        findings = list(map(_finding_record, self.findings))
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


def _band_of(judgement: Judgement) -> int:
    """Return the histogram's row: how many of its limits the relative error exceeds."""
    return len([limit for limit in (0, *BANDS) if judgement.relative > limit])


def _finding_record(finding: Finding) -> dict[str, Any]:
    record = {
        "kind": finding.kind,
        "where": finding.where,
        "message": finding.message,
        "input": finding.input,
    }
    if finding.judgement:
        record |= _errors_record([finding.judgement])
    return record


def _errors_record(judgements: Sequence[Judgement]) -> dict[str, Any]:
    """Return the greatest errors. JSON has no infinity, so that is null."""
    if not judgements:
        return {}
    names = ("absolute", "relative", "ulps")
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
    kept = "\n".join(lines[:most_lines])[:LONGEST_EXCERPT]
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
