"""Run another implementation beside the exact one, compare, and name what it gets wrong."""
