"""Judge a student's naiveBayes.py, each function against the exact answer for what it received.

`inside/` runs the program on a corpus in its own interpreter, and `trace` reads what was seen.
`judge` goes through the stages of one run, with `loading`, `training` and `scoring`. `examine` runs
again with a stand-in for a function that blocks others, and `assess` chooses the environment.
"""
