"""Check a program that reads training and test data and prints answers, for any assignment file."""
