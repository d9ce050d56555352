"""The votes handout's cases: a few golden ones, and the rest from a seed."""

from collections.abc import Sequence
from functools import cache

from nbexact.assignment.settings import built_in
from nbexact.cases import golden
from nbexact.cases.case import Case, Form, Record
from nbexact.cases.forms import form_of_records
from nbexact.cases.votes import ONE_ROW, TIE, VotesCase, generate
from nbexact.files import StrPath

MOST_PUBLIC_ROWS = 500


def _records(votes: VotesCase) -> list[Record]:
    return [Record(party, tuple(row)) for party, row in votes.training]


def _as_case(votes: VotesCase, form: Form, secret: bool) -> Case:
    test = [Record(None, tuple(row)) for row in votes.test]
    return Case(votes.name, votes.why, form, _records(votes), test, secret, votes.name == TIE)


@cache
def _golden() -> dict[str, golden.Golden]:
    return {case.folder.name: case for case in golden.load(kinds=["votes"])}


@cache
def _real_records() -> VotesCase:
    return _golden()["real-records"].votes()


@cache
def handout_form() -> Form:
    return form_of_records(built_in("votes"), _records(_real_records()))


def read_case(name: str, train: StrPath, test: StrPath) -> Case:
    """Read two votes files, of any width."""
    votes = VotesCase.read(name, "", train, test)
    return _as_case(votes, form_of_records(built_in("votes"), _records(votes)), False)


def votes_suite(seed: int | None) -> Sequence[Case]:
    """With no seed, all the cases are public. That leaves out one that no seed changes."""
    form = handout_form()
    public = [case.votes() for case in _golden().values() if case.record.get("graded")]
    drawn = generate("public" if seed is None else seed, _real_records().training)
    if seed is None:
        public += [c for c in drawn if c.name != ONE_ROW and len(c.training) < MOST_PUBLIC_ROWS]
        drawn = []
    return [_as_case(c, form, False) for c in public] + [_as_case(c, form, True) for c in drawn]
