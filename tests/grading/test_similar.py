import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.grading.classes import marked, scores  # noqa: F401

SAMPLES = Path(__file__).parents[1] / "samples"
PROGRAMS = sorted(SAMPLES.glob("blind/reviews/*/naiveBayes.py.txt"))
LANGUAGES = {"c": "//", "cpp": "//", "java": "//", "javascript": "//", "python": "#", "ruby": "#"}


def pairs():
    return [
        tuple(pair["students"])
        for pair in json.loads(Path("out/results.json").read_text())["similar"]
    ]


def disguised(text, comment):
    """Rename each variable that is assigned to, and put a comment after each statement."""
    for number, name in enumerate(dict.fromkeys(re.findall(r"\b([a-z]\w+) = ", text))):
        text = re.sub(rf"\b{name}\b", f"renamed_{number}", text)
    return re.sub(r"(?m)([;:)])$", rf"\1  {comment} my own work\n", text)


@pytest.fixture
def hand_in(write):
    def put(student, name, text):
        write(f"class/{student}/{name}", text), write(f"class/{student}/answer.txt", "50")

    return put


def grade(cli, *options):
    run = cli("grade", "votes", *Path("class").iterdir(), "--out=out", *options)
    assert run.status == 0, run.err


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_disguised_copy_is_the_top_pair(cli, hand_in, language):
    for number, path in enumerate(PROGRAMS):
        hand_in(f"blind-{number}", path.stem, path.read_text("utf-8", "replace"))
    for folder in LANGUAGES:
        for path in (SAMPLES / "votes" / folder).rglob("*.*"):
            hand_in(folder, path.name, path.read_text())
            if folder == language:
                hand_in("zcopy", path.name, disguised(path.read_text(), LANGUAGES[language]))
    grade(cli)
    assert pairs() == [(language, "zcopy")]
    assert set(scores().values()) == {50}
    assert not any("zcopy" in path.read_text() for path in Path("out/feedback").iterdir())


def test_comparing_code_imports_no_plotting_library():
    code = (
        "import sys; from nbexact.grading.tokens import fingerprints, tokens_of\n"
        "found = fingerprints(tokens_of('f(1, 2) + ' * 9, 'Python'))\n"
        "print(bool(found), 'matplotlib' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True False\n"


def test_what_students_were_given_or_mostly_share_is_left_out(cli, write, hand_in):
    template, *others = (path.read_text("utf-8", "replace") for path in PROGRAMS)
    for number in range(3):
        hand_in(number, "a.py", f"{template}\n{others[number][:600]}")
    grade(cli)
    assert len(pairs()) == 3
    grade(cli, "--template", write("given.py", template))
    assert pairs() == []
    for number in range(3, 6):
        hand_in(number, "a.py", f"{template}\n{others[number][:600]}")
    grade(cli, "--template=none")
    assert pairs() == []
