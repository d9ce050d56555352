"""The votes assignment: python NaiveBayesClassifier.py TRAIN TEST

Needs only the standard library. This file is also valid Python 2, so that it can say what it needs.
"""

import gc

if __name__ == "__main__":
    gc.disable()  # The run makes no cycles, and collecting would be a tenth of its time.
    from nbexact.assignment.votes.classify import run
    from nbexact.process import script

    script("NaiveBayesClassifier.py TRAIN TEST", [2], run)
