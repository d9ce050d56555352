"""A price for a mistake, in place of the cases that it fails. Nothing is run again."""

from collections.abc import Mapping
from dataclasses import replace

from nbexact.assignment.rubric import Price
from nbexact.assignment.settings import nearest
from nbexact.check.diagnosis import GROUP
from nbexact.errors import quoted
from nbexact.grading.record import MarkedCase, Result
from nbexact.grading.sheet import points

UNNAMED = "wrong-answers"


def unknown_name(name: str) -> str | None:
    """Say what is wrong with the id of a mistake that is given a price, if anything is."""
    from nbexact.check.marks import OUTPUT_FORMAT, WRONG_ACCURACY
    from nbexact.check.reviews.mistakes import ADVICE
    from nbexact.check.variants.mistakes import MISTAKES

    known = [*MISTAKES, *ADVICE, OUTPUT_FORMAT, WRONG_ACCURACY]
    if name in known or GROUP.fullmatch(name):
        return None
    return f"{quoted(name)} is no mistake's id; the nearest is {quoted(nearest(name, known))}"


def priced(result: Result, prices: Mapping[str, Price]) -> Result:
    """Return the result under the prices. Of rival explanations, the cheapest holds."""
    result = _with_words(result, prices)
    costs = {name: own.points for name, own in prices.items() if own.points is not None}
    if result.score is None or costs.keys().isdisjoint(result.priceable):
        return result
    options = (_under(result, prices, costs, names) for names in result.explanations)
    return max(options, key=lambda option: option.score or 0)


def _with_words(result: Result, prices: Mapping[str, Price]) -> Result:
    """Add the staff's comments, and the names that they gave to groups."""

    def commented(advice: Mapping[str, str]) -> dict[str, str]:
        comments = {name: prices.get(name, Price()).comment for name in advice}
        return {name: f"{advice[name]} {comments[name]}".strip() for name in advice}

    own = {group: prices[group] for group in result.groups if group in prices}
    named = {called(group, price): price.comment for group, price in own.items()}
    return replace(
        result,
        mistakes=commented(result.mistakes) | named,
        rivals=commented(result.rivals),
    )


def called(name: str, price: Price) -> str:
    """Return what a student is told that the mistake is called. A group's id is only for staff."""
    return price.name or (UNNAMED if GROUP.fullmatch(name) else name)


def _under(
    result: Result, prices: Mapping[str, Price], costs: Mapping[str, float], names: tuple[str, ...]
) -> Result:
    charged = {name: costs[name] for name in names if name in costs}
    if not charged:
        return result

    def settled(case: MarkedCase) -> MarkedCase:
        is_given_back = any(set(cause) <= charged.keys() for cause in case.causes)
        return replace(case, points=case.max_points, is_given_back=True) if is_given_back else case

    cases = tuple(map(settled, result.cases))
    lost = sum(case.max_points - case.points for case in cases)
    score = max(result.max_score - lost - sum(charged.values()), 0) * (1 - result.penalty / 100)
    notes = []
    for name, cost in charged.items():
        unit = "point" if cost == 1 else "points"
        notes.append(f"{called(name, prices[name])} costs {points(cost)} {unit}, once.")
    if any(case.is_given_back for case in cases):
        notes.append("What fails only for that reason is given back.")
    return replace(
        result, score=round(score, 2), cases=cases, notes=(" ".join(notes), *result.notes)
    )
