"""Seeded draws. They use `Random.random`, which alone gives the same numbers in every Python."""

from collections.abc import Iterable, Sequence
from random import Random


class Dice:
    def __init__(self, seed: str) -> None:
        self.share = Random(seed).random
        """Returns a number from 0 up to 1."""

    def below(self, end: int) -> int:
        return int(self.share() * end)

    def chance(self, probability: float) -> bool:
        return self.share() < probability

    def pick[Item](self, items: Sequence[Item]) -> Item:
        return items[self.below(len(items))]

    def shuffled[Item](self, items: Iterable[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self.share())

    def some[Item](self, items: Sequence[Item], count: int) -> list[Item]:
        """Return that many different items, or all of them, in a random order."""
        if 2 * count >= len(items):
            return self.shuffled(items)[:count]
        places: dict[int, None] = {}
        while len(places) < count:
            places[self.below(len(items))] = None
        return [items[place] for place in places]
