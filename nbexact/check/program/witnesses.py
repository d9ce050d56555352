"""Choose a case's test rows so that they expose each mistake, and tell it from the others.

A case takes fair rows near the boundary between classes. For each pair of variants that no case has
told apart yet, it then seeks a witness: a row that is changed step by step until the two differ.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from nbexact.cases.case import Record
from nbexact.cases.chance import Dice
from nbexact.cases.recipes import Recipe, Trait
from nbexact.check.program.contrast import SAFE_MARGIN, Contrast, changes_the_answer, effect
from nbexact.check.program.fair_rows import FairRow, RowSource
from nbexact.check.variants.variant import Variant
from nbexact.model.features import Memo

STEPS, TRIES_A_STEP = 10, 10
CLIMBS_A_CASE, CLIMBS_A_PAIR = 10, 2
"""The second is for a pair of mistakes. A mistake that is not exposed yet is always sought."""

type Pair = tuple[Variant, Variant]


class Exposure(NamedTuple):
    """What an assignment's output cannot show."""

    hidden: Sequence[str] = ()
    """The mistakes that no case exposes."""
    alike: Sequence[Sequence[str]] = ()
    """Pairs of mistakes that, in some form, no case tells apart."""

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.hidden:
            names = ", ".join(self.hidden)
            notes.append(f"The assignment's output does not expose these mistakes: {names}.")
        if self.alike:
            pairs = "; ".join(map(" and ".join, self.alike))
            notes.append(f"The output may not tell these apart, so they can be rivals: {pairs}.")
        return notes


class Ledger:
    """What the cases so far have left open."""

    def __init__(self, right: Sequence[Variant], wrong: Sequence[Variant]) -> None:
        self._wrong = wrong
        self.unexposed: list[Pair] = [(key, variant) for variant in wrong for key in right]
        self.alike: list[Pair] = [
            p for p in combinations(wrong, 2) if p[0].mistakes != p[1].mistakes
        ]
        self.climbs = Counter[Pair]()
        self.hopes: dict[Recipe, set[Pair]] = {}
        """The mistakes that moved a score in a recipe's case, though the output did not show it."""
        self.has_effect: set[Variant] = set()

    def strike(self, told: set[Pair]) -> None:
        self.unexposed = [pair for pair in self.unexposed if pair not in told]
        self.alike = [pair for pair in self.alike if pair not in told]

    @property
    def exposure(self) -> Exposure:
        unexposed = {variant for _, variant in self.unexposed}
        exposed = {variant.mistakes for variant in self._wrong if variant not in unexposed}
        effective = dict.fromkeys(own.mistakes for own in self._wrong if own in self.has_effect)
        hidden = [name for names in effective if names not in exposed for name in names]
        alike = [a.mistakes + b.mistakes for a, b in self.alike if unexposed.isdisjoint((a, b))]
        return Exposure(hidden, list(dict.fromkeys(alike)))


class CaseRows:
    """One case's test rows, each with the class that the file will call true."""

    def __init__(self, contrast: Contrast, source: RowSource, recipe: Recipe, dice: Dice) -> None:
        self._contrast, self._source, self._recipe, self._dice = contrast, source, recipe, dice
        self._classes = contrast.shape.classes
        self._is_large = recipe.trait is Trait.COURSE_ROWS
        self._rows: list[FairRow] = []
        self._labels: list[str] = []
        self._guesses = Memo(lambda variant: [row.guess(variant) for row in self._rows])
        self._shown = Memo(lambda variant: contrast.shown(self._guesses[variant]))

    @property
    def records(self) -> list[Record]:
        labelled = zip(self._rows, self._labels, strict=True)
        return self._dice.shuffled(row.record._replace(label=label) for row, label in labelled)

    def start_with(self, fresh: list[FairRow]) -> None:
        """Take close calls and ordinary rows. Labels say less than numbers, so they get more."""
        dice, has_numbers = self._dice, bool(self._contrast.shape.measured)
        is_fixed = self._is_large or self._recipe.trait is Trait.TIE
        if is_fixed:
            close, ordinary, rounds = 4, 6, 0
        elif has_numbers:
            close, ordinary, rounds = 4, 6, 1
        else:
            close, ordinary, rounds = 14, 10, 4
        ranked = self._source.close_calls(fresh, rounds)
        others = ranked[close:] if is_fixed else ranked[close : close + 6 * ordinary]
        rows = ranked[:close] + dice.some(others, ordinary)
        # The clearest rows get another true class, so that no program passes by echoing it.
        mislabelled = min(1 + dice.below(3), len(rows) // 3)
        for place, row in enumerate(sorted(rows, key=lambda row: -row.right.margin)):
            self._add(row, is_mislabelled=place < mislabelled)
        spare = [row for row in ranked if row not in rows] or rows
        for label, name in enumerate(self._classes):
            if name not in self._labels:
                winners = (row for row in spare if row.right.winner == label)
                self._rows.append(next(winners, dice.pick(spare)))
                self._labels.append(name)

    def _add(self, row: FairRow, is_mislabelled: bool = False) -> None:
        label = row.right.winner or 0
        if is_mislabelled:
            label += 1
        self._rows.append(row)
        self._labels.append(self._classes[label % len(self._classes)])
        for variant, guesses in self._guesses.items():
            guesses.append(row.guess(variant))
        self._shown.clear()

    def tell_apart(self, ledger: Ledger, only_from_the_key: bool) -> set[Pair]:
        """Add witnesses, and return the open pairs that the rows then tell apart."""
        pairs = list(ledger.unexposed)
        if not only_from_the_key and not self._is_large:
            pairs += ledger.alike
        climbs = 0
        for pair in pairs:
            if self._differ(pair):
                continue
            guesses = [self._guesses[variant] for variant in pair]
            is_from_the_key = not pair[0].mistakes
            if is_from_the_key and any(map(changes_the_answer, *guesses)):
                ledger.has_effect.add(pair[1])
            if max(map(effect, *guesses)) < 2 * SAFE_MARGIN:
                continue
            if is_from_the_key:
                ledger.hopes.setdefault(self._recipe, set()).add(pair)
            if climbs < CLIMBS_A_CASE and (is_from_the_key or ledger.climbs[pair] < CLIMBS_A_PAIR):
                climbs += 1
                ledger.climbs[pair] += 1
                self._climb(pair)
        return set(filter(self._differ, pairs))

    def _differ(self, pair: Pair) -> bool:
        return self._contrast.differ(self._shown[pair[0]], self._shown[pair[1]], self._labels)

    def _climb(self, pair: Pair) -> None:
        def promise(row: FairRow) -> float:
            return self._contrast.promise(*map(row.guess, pair))

        best = max(self._rows, key=promise)
        for _ in range(1 if self._is_large else STEPS):
            tried = self._source.near([best], TRIES_A_STEP)
            for row in tried:
                if self._contrast.differ_on_a_row(*map(row.guess, pair)):
                    self._add(row)
                    return
            best = max([best, *tried], key=promise)
