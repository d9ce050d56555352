"""Comments, the names of variables, the seed and --jobs move no sample's grade.

A votes bug that is not listed may pass a case by chance on one seed, so none is among these.
"""

import ast
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache, lru_cache
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from nbexact.assignment.rubric import load_rubric
from nbexact.assignment.votes.model import READINGS
from nbexact.cases.votes_suite import votes_suite
from nbexact.check.compare import Tolerance
from nbexact.check.marks import mark_case
from nbexact.check.program.keys import CaseKey
from nbexact.grading.marking import new_marker
from nbexact.grading.record import MarkingSettings, Submission
from nbexact.runner.interpreters import installed_pythons
from tests.check.reviews.conftest import LIBRARIES
from tests.check.reviews.test_examine import WHERE
from tests.check.test_votes import HANDOUT, marks_on, sample
from tests.grading.test_votes import downloading
from tests.samples import reviews_program
from tests.samples.votes_mistakes import MISTAKES

SAMPLES = Path(__file__).parents[1] / "samples"
VOTES = (SAMPLES / "votes_program.py").read_text()
PROGRAMS = {
    "votes": {
        name: VOTES.replace('OPTIONS = ""', f'OPTIONS = "{name}"')
        for name in ["", "known-votes logs", *MISTAKES]
    },
    "reviews": {
        name: reviews_program.program(name)
        for name in [*reviews_program.MISTAKES, "four-decimals", "id-column", "own-vocabulary"]
    },
}
FILES = {"votes": "NaiveBayesClassifier.py", "reviews": "naiveBayes.py"}
COMMENTS = [
    "ground",
    "round",
    "MultinomialNB(",
    "most_common",
    "pow",
    "**",
    "log(x*t)",
    "sys.version_info",
    "xrange",
    "print'a'",
    "data_sets/",
    "nltk.download(",
    "get_ipython()",
    "é",
    '"""',
    "dictionary.txt",
    "__main__",
    "python2",
]
NAMES = ["file", "long", "rounded", "power", "data_sets", "version_info", "transfer_", "nltk_"]


def disguised(source, comments, names):
    """Rename the variables of every function, and put comments between the lines."""
    tree = ast.parse(source)
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.arg)]
    taken = {getattr(node, "id", None) or node.arg for node in nodes}
    own = sorted({n.id for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store)})
    new = [name for name in names if name not in taken] + [f"v{n}" for n in range(len(own))]
    renamed = dict(zip(own, new, strict=False))
    for node in nodes:
        field = "id" if isinstance(node, ast.Name) else "arg"
        setattr(node, field, renamed.get(getattr(node, field), getattr(node, field)))
    tree.body = [
        node
        for node in tree.body
        if not isinstance(getattr(node, "value", 0), ast.Constant) or isinstance(node, ast.Assign)
    ]
    lines = ast.unparse(tree).split("\n")
    return "".join(f"{line}  # {comments[n % len(comments)]}\n" for n, line in enumerate(lines))


def scores(assignment, sources, seed, jobs):
    settings = MarkingSettings(load_rubric(assignment), seed, "none")
    with tempfile.TemporaryDirectory() as top, closing(new_marker(settings)) as marker:

        def mark(number):
            files = {FILES[assignment]: sources[number], "readme.txt": "A"}
            for name, text in (files | LIBRARIES if assignment == "reviews" else files).items():
                (path := Path(top, str(number), name)).parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
            return marker.mark(Submission("a", (Path(top, str(number)),))).score

        with ThreadPoolExecutor(jobs) as pool:
            return list(pool.map(mark, range(len(sources))))


@lru_cache(maxsize=1)
def votes_keys(seed):
    return [CaseKey(HANDOUT, case) for case in votes_suite(seed)]


def votes_score(options):
    """Count the cases of seed 0 that the sample passes as it is written, run in this process."""
    marks = marks_on(votes_keys(0), sample(options), 1e-4)
    return round(100 - 100 * len(marks.failed) / len(marks.cases), 2)


def reviews_score(edit):
    """A mistake costs the one stage that it lies in."""
    points = load_rubric("reviews").points
    return 42 - sum(points[stage] for stage in WHERE if edit in WHERE[stage].split())


@cache
def plain_scores(assignment):
    score = votes_score if assignment == "votes" else reviews_score
    return [*map(score, PROGRAMS[assignment])]


@pytest.mark.parametrize("assignment", PROGRAMS)
@settings(max_examples=max(2, settings.default.max_examples // 250), phases=[Phase.generate])
@given(
    comments=st.permutations(COMMENTS),
    names=st.permutations(NAMES),
    seed=st.integers(1, 10**12),
    jobs=st.integers(2, 4),
)
def test_no_samples_grade_moves(assignment, comments, names, seed, jobs):
    sources = [disguised(source, comments, names) for source in PROGRAMS[assignment].values()]
    assert scores(assignment, sources, seed, jobs) == plain_scores(assignment)


@cache
def passes(seed):
    """For each form of each votes mistake, under each reading, the secret cases that it passes."""
    keys = [key for key in votes_keys(seed) if key.case.secret]
    return [
        [mark_case(HANDOUT.shape, key, output, own, Tolerance(1e-4)).failed for own in READINGS]
        for variant in HANDOUT.catalogue.usual_variants
        if variant.mistakes[0] in MISTAKES
        for key in keys
        for output in [key.output(variant)]
    ]


@settings(max_examples=max(5, settings.default.max_examples // 20))
@given(st.integers(1, 10**12))
def test_every_form_of_every_votes_mistake_fails_the_same_cases_on_every_seed(seed):
    assert passes(seed) == passes(0)


BLIND = json.loads((SAMPLES / "blind/labels.json").read_bytes())["samples"]


@pytest.mark.parametrize(
    "name", [downloading(name) if name.startswith("reviews/") else name for name in BLIND]
)
def test_samples_written_from_the_handout_alone(name):
    expected, assignment = BLIND[name], name.partition("/")[0]
    with closing(new_marker(MarkingSettings(load_rubric(assignment), 5, "none"))) as marker:
        result = marker.mark(Submission(name, (SAMPLES / "blind" / name,)))
    if expected.get("python") == 2 and installed_pythons()[0].version > (3, 0):
        expected = {"score": None, "mistakes": []}
    assert (result.score, list(result.mistakes)) == (expected["score"], expected["mistakes"])
