"""Run other people's programs within limits. `isolation` adds sandboxes, `languages` builds."""

from nbexact.runner.process import Limits, Outcome, run

__all__ = ["Limits", "Outcome", "run"]
