"""The congressional votes assignment. A row is a string of y, n and ?, one character a vote."""
