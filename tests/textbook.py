"""Naive Bayes in plain Fractions, and rounding by its definition. It imports nothing of nbexact."""

import math
from decimal import Context, Decimal, localcontext
from fractions import Fraction

WIDE = Context(prec=120, Emin=-(10**17), Emax=10**17)


def normalised(joint):
    return [Fraction(own) / sum(joint) for own in joint]


def votes(training, row, known_only=False):
    """Return the label and its probability. A training row is a party and a string of votes."""
    joint = []
    for party in ("democrat", "republican"):
        own = [votes for label, votes in training if label == party]
        score = Fraction(len(own), len(training))
        for position, vote in enumerate(row):
            column = [votes[position] for votes in own]
            total = len(column) - (column.count("?") if known_only else 0)
            if vote != "?":
                matches = column.count(vote)
                score *= Fraction(matches, total) if matches else Fraction(1, len(training))
        joint.append(score)
    democrat, republican = normalised(joint)
    return ("democrat", democrat) if democrat > republican else ("republican", republican)


def multinomial_theta(documents):
    totals = [sum(column) + 1 for column in zip(*documents, strict=True)]
    return [Fraction(total, sum(totals)) for total in totals]


def bernoulli_theta(documents):
    columns = zip(*documents, strict=True)
    return [Fraction(sum(map(bool, column)) + 1, len(documents) + 2) for column in columns]


def multinomial(theta, document):
    return math.prod(t**n for t, n in zip(theta, document, strict=True))


def bernoulli(theta, document):
    return math.prod(t if n else 1 - t for t, n in zip(theta, document, strict=True))


def decimal(value):
    return WIDE.divide(value.numerator, value.denominator)


def from_logs(logs):
    """Return the posterior to about 100 digits."""
    with localcontext(WIDE):
        weights = [(own - max(logs)).exp() for own in logs]
        return [weight / sum(weights) for weight in weights]


def is_nearest_double(double, value):
    """No neighbour is nearer, and of two that are as near, this is the even one."""
    value, distance = Fraction(value), abs(Fraction(double) - Fraction(value))
    others = [abs(Fraction(math.nextafter(double, way)) - value) for way in (-math.inf, math.inf)]
    even = Fraction(double) / Fraction(math.ulp(double)) % 2 == 0
    return distance < min(others) or (distance == min(others) and even)


def is_nearest_decimal(text, value, digits):
    if not value:
        return text == "0"
    _, figures, exponent = Decimal(text).as_tuple()
    error, unit = Fraction(value) - Fraction(Decimal(text)), Fraction(10) ** exponent
    if error < 0 and figures == (1, *[0] * (digits - 1)):
        return -2 * error <= unit / 10  # Just below a power of ten, the numbers are denser.
    near = 2 * abs(error) < unit or (2 * abs(error) == unit and figures[-1] % 2 == 0)
    return len(figures) == digits and near
