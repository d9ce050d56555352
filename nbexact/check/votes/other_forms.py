"""Find the answers in output that has another form than the handout's, to name that mistake."""

import re

from nbexact.assignments.votes.model import PARTIES
from nbexact.check.lines import Printed, read_output

OUTPUT_FORMAT = "output-format"
ADVICE = (
    "Your answers are not in the form that the handout asks for. Print one line for each test row "
    "and nothing else: democrat or republican in lower case, a comma, and the probability."
)
CLASSES = {party: party for party in PARTIES}
PARTY = re.compile(r"(?i)(?<![a-z])(dem(?:ocrat(?:ic|s)?)?|rep(?:ublicans?)?|[dr])(?![a-z])")
NUMBER = re.compile(r"(?i)(?<![\w.])((?:0,\d+(?![\d.])|\d*\.?\d+)(?:e[-+]?\d{1,4})?)( *%)?")


def _answer(text: str) -> str | None:
    """Return the handout's line for a text with one party and a probability, in any order."""
    parties = {word[0].lower() for word in PARTY.findall(text)}
    numbers = NUMBER.findall(text)
    numbers = [pair for pair in numbers if not pair[0].isdigit()] or numbers  # Not a row's number.
    if len(parties) != 1 or not numbers:
        return None
    digits, percent = numbers[-1]
    party = next(party for party in PARTIES if party[0] in parties)
    return f"{party},{digits.replace(',', '.')}{'e-2' if percent else ''}"


def read_any_form(text: str, rows: int) -> Printed | None:
    """Return the answers, if some way of reading the text finds one for each test row."""
    lines = [line for line in text.splitlines() if line.strip()]
    ways = (
        [line for line in lines if not read_output(line, CLASSES, 1).problem],
        lines,
        re.split(r"(?i)(?=democrat|republican)", text),
    )
    for pieces in ways:
        printed = read_output("\n".join(filter(None, map(_answer, pieces))), CLASSES, rows)
        if printed.answers:
            return printed
    return None
