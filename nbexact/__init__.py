"""The exact-arithmetic reference for naive Bayes."""

import sys

if sys.version_info < (3, 15):  # noqa: UP036 (both scripts run from a clone, on any Python)
    sys.stderr.write("nbexact needs Python 3.15 or later, not " + sys.version.split()[0] + "\n")
    sys.exit(2)

__version__ = "0.2.0"
