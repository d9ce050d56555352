"""The ways in which a program can depart from an assignment, as data, and what each prints."""
