"""Judge a student's naiveBayes.py, each function against the exact answer for what it received.

`probe` and `habitat` run the program on a corpus in another process, and `trace` reads what
the probe saw. `judge` goes through the stages, with `counts` and `models`. `examine` runs again
with a stand-in for a function that blocks others, and `smaller` cuts a failing input down.
"""
