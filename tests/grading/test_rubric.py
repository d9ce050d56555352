import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbexact.assignment.rubric import load_rubric
from nbexact.errors import InputError


@pytest.mark.parametrize("assignment", ["votes", "reviews"])
def test_the_printed_rubric_is_the_default(cli, write, tmp_path, assignment):
    write("rubric.toml", "\ufeff" + cli("rubric", assignment).out.replace("\n", "\r\n"))
    assert load_rubric(assignment, tmp_path / "rubric.toml") == load_rubric(assignment)


def test_a_rubric_changes_only_what_it_names(write, tmp_path):
    write("course/words.txt", "good\n")
    write("course/rubric.toml", 'dictionary = "words.txt"\n[points]\nsklearn = 0\n')
    rubric = load_rubric("reviews", tmp_path / "course/rubric.toml")
    assert (rubric.max_score, rubric.seconds) == (40, 60)
    assert rubric.dictionary == tmp_path / "course/words.txt"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tolerence = 0.1", "unknown key 'tolerence'"),
        ("tolerance = '0.1'", "without quotes"),
        ("tolerance = nan", "from 0 to 1"),
        ("tolerance = 0,1", "line 1"),
        ("limits.megabytes = 1.5", "whole number"),
        ("points = 3", r"a \[points\] table"),
        ("points.cases = 0", "adds up to 0"),
        ("assignment = 'reviews'", "expected 'votes'"),
        ("format = 2", "expected 1"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("tolerance = " + "9" * 5000, "expected"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_rubric_names_the_cause(write, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_rubric("votes", tmp_path / write("rubric.toml", text))


KEYS = st.sampled_from(["format", "dictionary", "points", "points.run", "late.days", "manual.x"])
VALUES = st.sampled_from(["1", "-1", "inf", "true", "[]", "{}", '"\\u0000"', "1979-05-27"])


@given(st.dictionaries(KEYS, VALUES | st.text(max_size=4)))
def test_any_rubric_is_read_or_refused(tmp_path, values):
    path = tmp_path / "rubric.toml"
    path.write_bytes("".join(f"{key} = {value}\n" for key, value in values.items()).encode())
    try:
        assert load_rubric("reviews", path).max_score > 0
    except InputError as error:
        assert str(error).startswith(str(path))
