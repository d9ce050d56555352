"""Run other people's programs within limits. `isolation` adds sandboxes, `languages` builds."""

from nbexact.runner.outcome import Outcome
from nbexact.runner.process import Limits, run

__all__ = ["Limits", "Outcome", "run"]
