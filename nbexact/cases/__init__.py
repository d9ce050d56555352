"""Cases with known answers: the golden folders, and fresh ones from a seed."""
