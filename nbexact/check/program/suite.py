"""The cases on which an assignment's programs are run."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice

from nbexact.cases.case import Case
from nbexact.cases.chance import Dice
from nbexact.cases.recipes import PUBLIC_RECIPES, RECIPES, Recipe, Trait
from nbexact.cases.table_draws import TablePool
from nbexact.cases.table_form import TableForm
from nbexact.cases.text_draws import TextPool
from nbexact.cases.text_form import TextForm
from nbexact.cases.votes_suite import votes_suite
from nbexact.check.program.assignment import Assignment
from nbexact.check.program.contrast import Contrast
from nbexact.check.program.fair_rows import Extremes, RowSource
from nbexact.check.program.witnesses import CaseRows, Exposure, Ledger, Pair
from nbexact.errors import InputError
from nbexact.model.classifier import choose

DRAWS = 6
"""A recipe is given up after so many training sets with no fair rows."""
FRESH_ROWS, LEAST_ROWS = 36, 3
EXTRA_DRAWS = 10


class Suite:
    """Iterating draws the cases, one by one. With no seed they are all public, as in the kit."""

    def __init__(self, assignment: Assignment, tolerance: float, seed: int | None) -> None:
        self._assignment, self._tolerance, self._seed = assignment, tolerance, seed
        self.exposure = Exposure()
        """It is known once the cases have been drawn."""

    def __iter__(self) -> Iterator[Case]:
        assignment, seed = self._assignment, self._seed
        if assignment.is_handout:
            yield from votes_suite(seed)
            return
        drawer = _Drawer(assignment, self._tolerance, None)
        yield from drawer.cases(PUBLIC_RECIPES)
        if seed is not None:
            drawer = _Drawer(assignment, self._tolerance, seed)
        yield from drawer.cases(RECIPES)
        yield from drawer.extra_cases()
        if not drawer.count:
            problem = (
                "no case with a clear answer could be drawn; "
                "run `nbexact key` to see whether your own data has answers"
            )
            raise InputError(assignment.settings["path"], problem)
        self.exposure = drawer.ledger.exposure


class _Drawer:
    """With no seed, the cases are the public ones, which depend on the training data alone."""

    def __init__(self, assignment: Assignment, tolerance: float, seed: int | None) -> None:
        self._assignment, self._seed, form = assignment, seed, assignment.form
        self._contrast = Contrast(assignment.shape, tolerance)
        self._pool: TablePool | TextPool
        if isinstance(form, TableForm):
            self._pool = TablePool(form, assignment.settings, secret=seed is not None)
        else:
            assert isinstance(form, TextForm)
            self._pool = TextPool(form)
        self._extremes = Extremes.of(assignment, Case("", "", form, *self._pool.typical()))
        self._right = list(assignment.right.values())
        self.ledger = Ledger(self._right, assignment.catalogue.usual_variants)
        self.count = 0

    def cases(self, recipes: Sequence[Recipe]) -> Iterator[Case]:
        for recipe in filter(self._pool.allows, recipes):
            if drawn := self._case(recipe, recipe.name, is_extra=False):
                case, told_apart = drawn
                self.ledger.strike(told_apart)
                self.count += 1
                yield case

    def extra_cases(self) -> Iterator[Case]:
        """Draw again where a mistake moved the scores, and keep a case only if it exposes one."""
        ledger = self.ledger
        hopes = {recipe: pairs & {*ledger.unexposed} for recipe, pairs in ledger.hopes.items()}
        recipes = cycle([recipe for recipe, pairs in hopes.items() if pairs])
        for number, recipe in enumerate(islice(recipes, EXTRA_DRAWS), 2):
            if hopes[recipe].isdisjoint(ledger.unexposed):
                continue
            drawn = self._case(recipe, f"{recipe.name}-{number}", is_extra=True)
            if not drawn:
                continue
            case, told_apart = drawn
            if told_apart:
                ledger.strike(told_apart)
                yield case

    def _case(self, recipe: Recipe, name: str, is_extra: bool) -> tuple[Case, set[Pair]] | None:
        """Return a case, and the open pairs that it tells apart."""
        assignment, is_tie = self._assignment, recipe.trait is Trait.TIE
        dice = Dice(f"{'public' if self._seed is None else self._seed} {name}")
        for attempt in range(DRAWS):
            no_zeros = recipe.no_zeros or attempt >= DRAWS // 2
            draw = self._pool.draw(recipe._replace(no_zeros=no_zeros), dice, self._order(is_extra))
            simulator = assignment.simulator(Case(name, "", assignment.form, draw.training, ()))
            if not self._extremes.has_zero and any(map(simulator.has_zero, self._right)):
                continue
            source = RowSource(assignment, draw, simulator, self._extremes, is_tie)
            if len(fresh := source.fresh(FRESH_ROWS)) >= LEAST_ROWS:
                rows = CaseRows(self._contrast, source, recipe, dice)
                rows.start_with(fresh)
                told = rows.tell_apart(self.ledger, only_from_the_key=is_extra)
                test, secret = assignment.form.arranged(rows.records), self._seed is not None
                case = Case(name, recipe.why, assignment.form, draw.training, test, secret, is_tie)
                return case, told
        return None

    def _order(self, is_reversed: bool) -> list[str]:
        """In a tie, training first meets a class that loses, so that `first-met` shows."""
        classes = list(self._assignment.classes)
        winner = choose(self._assignment.rules.tie, classes, range(len(classes)))
        winner_comes_first = winner == 0
        if winner_comes_first:
            classes.reverse()
        if is_reversed:
            classes.reverse()
        return classes
