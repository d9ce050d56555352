"""The assignment file's formulas, written out plainly. This shares no code with nbexact."""

from fractions import Fraction

from tests.estimators.oracle import double, mp, number

mp_100 = mp.clone()
mp_100.prec = 400


class Undefined(Exception):
    pass


def likelihood(x, total, size, rules, rows):
    alpha = Fraction(rules.get("alpha", 1))
    above, below = x + alpha, total + alpha * size
    if above == 0 and "zero" in rules and (below or rules.get("zero_over_zero", True)):
        return Fraction(1, rows) if rules["zero"] == "1/rows" else Fraction(rules["zero"])
    if not below:
        raise Undefined
    return above / below


def category(column, own, value, rules, declared=None):
    """`column` is the whole training column and `own` the class's part. None is unknown."""
    values = set(declared or column) - {None}
    unseen = rules.get("unseen", "skip")
    if value is None:
        return 1
    if value not in values:
        if unseen == "error":
            raise Undefined
        if unseen == "skip" or (unseen == "zero-count" and not values):
            return 1
    size = len(values) + (unseen == "bucket")
    if rules.get("values") == "per-class":
        size = len(set(own) - {None})
    if rules.get("values") == "with-unknown":
        size += None in column
    total = len(own) - (0 if rules.get("denominator") == "class-rows" else own.count(None))
    return likelihood(own.count(value), total, size, rules, len(column))


def flag(column, own, value, rules):
    if value is None:
        return 1
    total = len(own) - (0 if rules.get("denominator") == "class-rows" else own.count(None))
    present = sum(1 for cell in own if cell)
    return likelihood(present if value else total - present, total, 2, rules, len(column))


def variance(values, fewer=0):
    if len(values) <= fewer:
        raise Undefined
    mean = sum(values) / len(values)
    return sum((x - mean) ** 2 for x in values) / (len(values) - fewer)


def log_density(columns, own, x, rules):
    """`columns` are all the Gaussian ones."""
    if x is None:
        return 0
    own, columns = known(own), [values for values in map(known, columns) if values]
    spread = variance(own, rules.get("variance") == "n-1") + Fraction(
        rules.get("variance_added", 0)
    )
    spread += Fraction(rules.get("variance_smoothing", 0)) * max(map(variance, columns))
    spread = max(spread, Fraction(rules.get("variance_floor", 0)))
    if not spread:
        raise Undefined
    square = number((x - sum(own) / len(own)) ** 2 / spread)
    return -(mp_100.ln(2 * mp_100.pi * number(spread)) + square) / 2


def known(values):
    return [value for value in values if value is not None]


def vocabulary(documents, text):
    tokens = [token for document in documents for token in document]
    words = [
        word
        for word in sorted(set(tokens))
        if tokens.count(word) >= text.get("min_count", 1)
        and sum(word in document for document in documents) >= text.get("min_documents", 1)
    ]
    if "vocabulary" in text:
        words = sorted(words, key=tokens.count, reverse=True)[: int(text["vocabulary"][4:])]
    return words


def document_factors(words, own, document, rules, rows, clip=False):
    unseen = rules.get("unseen", "skip")
    if unseen == "bucket":
        *own, document = ([t if t in words else "UNK" for t in d] for d in [*own, document])
        words = [*words, "UNK"]
    if not words or (unseen == "error" and set(document) - set(words)):
        raise Undefined
    own = [[token for token in d if token in words] for d in own]
    if unseen == "skip":
        document = [token for token in document if token in words]
    if rules["kind"] == "bernoulli":
        return [
            likelihood(sum((w in d) == (w in document) for d in own), len(own), 2, rules, rows)
            for w in {*words, *document}
        ]
    if clip:
        *own, document = (list(set(d)) for d in [*own, document])
    tokens = [token for d in own for token in d]
    size = len(set(tokens)) if rules.get("values") == "per-class" else len(words)
    return [likelihood(tokens.count(t), len(tokens), size, rules, rows) for t in document]


def prior(labels, classes, name, rules):
    chosen, added = rules.get("prior", "share"), Fraction(rules.get("prior_alpha", 0))
    if isinstance(chosen, dict):
        return Fraction(chosen[name])
    if chosen == "uniform":
        return Fraction(1, len(classes))
    return (labels.count(name) + added) / (len(labels) + added * len(classes))


def answer(classes, labels, rules, factors, log_densities=lambda name: []):
    """Return the class, and by class the probabilities and the log joints, as long numbers."""
    logs = {}
    for name in classes:
        product = prior(labels, classes, name, rules)
        for factor in factors(name):
            product *= factor
        logs[name] = mp_100.ln(number(product)) + mp_100.fsum(log_densities(name))
    top = max(logs.values())
    if top == -mp.inf:
        raise Undefined
    tied, tie = [name for name in classes if top - logs[name] < 1e-90], rules.get("tie", "first")
    choices = {"first": tied[0], "last": tied[-1]}
    if tie == "first-met":
        choices[tie] = next(name for name in labels if name in tied)
    winner = choices.get(tie, tie if tie in tied else tied[0])
    total = mp_100.fsum(mp_100.exp(log - top) for log in logs.values())
    return winner, {name: mp_100.exp(log - top) / total for name, log in logs.items()}, logs


def table_answer(kinds, rows, labels, row, rules, classes=None, declared=None):
    columns = [list(column) for column in zip(*rows, strict=True)]
    measured = [column for kind, column in zip(kinds, columns, strict=True) if kind == "gaussian"]
    counted = [index for index, kind in enumerate(kinds) if kind == "multinomial"]

    def cells(name, *wanted):
        for kind, column, value in zip(kinds, columns, row, strict=True):
            if kind in wanted:
                own = [cell for cell, label in zip(column, labels, strict=True) if label == name]
                yield column, own, value

    def factors(name):
        yield from (category(*own, rules, declared) for own in cells(name, "categorical"))
        yield from (flag(*own, rules) for own in cells(name, "bernoulli"))
        totals = [sum(known(own)) for _, own, _ in cells(name, "multinomial")]
        size = sum(map(bool, totals)) if rules.get("values") == "per-class" else len(totals)
        for index, total in zip(counted, totals, strict=True):
            if row[index]:
                yield likelihood(total, sum(totals), size, rules, len(rows)) ** row[index]

    def densities(name):
        return [log_density(measured, own, x, rules) for _, own, x in cells(name, "gaussian")]

    return answer(classes or sorted(set(labels)), labels, rules, factors, densities)


def text_answer(documents, labels, document, rules, text):
    words = vocabulary(documents, text)

    def factors(name):
        own = [d for d, label in zip(documents, labels, strict=True) if label == name]
        return document_factors(words, own, document, rules, len(labels), text.get("clip"))

    return answer(sorted(set(labels)), labels, rules, factors)


def nearest(value):
    """Rounding to 300 bits first puts back a value that is exactly 0 or halfway."""
    if mp.isinf(value):
        return float(value)
    return double(mp.fadd(value, 0, prec=300))


def fixed(value, places):
    whole = int(mp.nint(mp.fadd(abs(mp.mpf(value)) * 10**places, 0, prec=300)))
    return f"{'-' if value < 0 else ''}{whole // 10**places}.{whole % 10**places:0{places}}"
