"""Grading: checking plus a rubric, for one student or a class."""
