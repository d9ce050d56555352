"""The exact-arithmetic reference for naive Bayes."""

__version__ = "0.1.0"
