"""The findings that a stage can have."""

from collections.abc import Iterable
from typing import Any

from nbexact.check.finding import Counterexample, Finding

PASSED = Finding("passed")


def wrong(
    message: str, mistakes: Iterable[str] = (), example: Counterexample | None = None, **more: Any
) -> Finding:
    return Finding("wrong", message=message, mistakes=tuple(mistakes), example=example, **more)


def unjudged(reason: str) -> Finding:
    """What the checker cannot read or follow. It goes to a person, and the reason to the staff."""
    return Finding("skipped", message=reason)


UNREACHED = unjudged("It was not reached.")
NO_DATA = unjudged("No matrix with its labels was found among its arguments.")


def combined(findings: Iterable[Finding]) -> Finding:
    """Return one finding for a stage that may be wrong in several ways."""
    faults = [finding for finding in findings if not finding.passed]
    shown = [finding for finding in faults if finding.verdict == "wrong"]
    if not shown:
        return faults[0] if faults else PASSED
    return wrong(
        " ".join(finding.message for finding in shown),
        dict.fromkeys(name for finding in shown for name in finding.mistakes),
        next((finding.example for finding in shown if finding.example), None),
        rivals=tuple(name for finding in shown for name in finding.rivals),
        is_reproduced=all(finding.mistakes and finding.is_reproduced for finding in shown),
        group=shown[0].group if len(shown) == 1 else "",
        explained=any(finding.explained for finding in shown),
    )
