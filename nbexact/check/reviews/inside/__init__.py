"""The part of the checker that runs in the student's interpreter; see `runner.inside`."""
