"""Run other people's programs within limits. `sandbox` adds isolation, `languages` the builds."""

from nbexact.runner.process import Limits, Outcome, run

__all__ = ["Limits", "Outcome", "run"]
