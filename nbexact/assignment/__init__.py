"""The two handouts and any small table: file → counts → Fractions → the kernel → text."""
