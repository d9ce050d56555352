"""Find the fewest mistakes that reproduce what a program printed. The kit holds this."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar

MOST_MISTAKES = 2
GROUP = re.compile("unnamed-[0-9a-f]{6}")
RIVALS = "The output does not tell these mistakes apart. It fits each as well as the others:"


class Candidate(Protocol):
    @property
    def mistakes(self) -> tuple[str, ...]: ...


Own = TypeVar("Own", bound=Candidate)


class Diagnosis(NamedTuple):
    """A mistake is named only if every explanation has it. The others are rivals.

    >>> diagnosis = Diagnosis((("laplace", "uniform-prior"), ("laplace", "prior-by-votes")))
    >>> diagnosis.mistakes, diagnosis.rivals
    (('laplace',), ('uniform-prior', 'prior-by-votes'))
    """

    explanations: tuple[tuple[str, ...], ...] = ()
    """Each is a set of mistakes that fits. An empty one means that the right method does."""

    @classmethod
    def of(cls, fitting: Iterable[Candidate]) -> "Diagnosis":
        return cls(tuple(dict.fromkeys(candidate.mistakes for candidate in fitting)))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for names in self.explanations for name in names))

    @property
    def mistakes(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if all(name in own for own in self.explanations))

    @property
    def rivals(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name not in self.mistakes)

    def adding(self, name: str) -> "Diagnosis":
        return Diagnosis(tuple((*names, name) for names in self.explanations or [()]))


def group_name(output: object) -> str:
    """Return the id for a wrong output that no mistake explains. Equal outputs share it."""
    return f"unnamed-{hashlib.sha256(ascii(output).encode()).hexdigest()[:6]}"


def named_lines(mistakes: Mapping[str, str], rivals: Mapping[str, str]) -> list[str]:
    """Write each mistake with its advice."""
    lines = [f"Mistake {name}: {advice}" for name, advice in mistakes.items()]
    if rivals:
        lines.append(RIVALS)
        lines += [f"  {name}: {advice}" for name, advice in rivals.items()]
    return lines


def fewest(
    by_size: Iterable[Sequence[Own]],
    fits: Callable[[Own], bool],
    explains_crashes: Callable[[Own], bool] = lambda candidate: True,
) -> list[Own]:
    """Return the smallest candidates that fit. They come with no mistake, then one, and so on.

    Those that also explain a program's crashes are preferred, even with one more mistake.
    """
    fallback: list[Own] = []
    for candidates in by_size:
        fitting = list(filter(fits, candidates))
        if with_crashes := list(filter(explains_crashes, fitting)):
            return with_crashes
        if fallback:
            break
        fallback = fitting
    return fallback
