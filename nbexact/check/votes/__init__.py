"""Check a program for the votes assignment."""
