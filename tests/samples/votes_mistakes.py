"""The mistakes that the sample votes program can make. Each has a golden witness."""

MISTAKES = """laplace unknown-as-value unknown-as-no uniform-prior prior-per-vote unnormalised
votes-pooled no-smoothing smoothing-by-class smoothing-by-votes prior-by-votes joint-denominator
tie-to-democrat democrat-probability last-vote-lost log-base-mismatch""".split()  # noqa: SIM905
