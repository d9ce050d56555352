"""Gradescope's export, and downloads that are not what the site wrote."""

from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbexact.errors import InputError
from nbexact.grading.sites.download import Download
from tests.grading.classes import marked, results, rows, scores, zipped  # noqa: F401
from tests.grading.test_sites import CANVAS, DUE, SAKAI, upload
from tests.grading.test_sites import grade as grade

METADATA = (
    """\
---
submission_2:
  :submitters:
  - :name: José Núñez
    :sid: 0012
    :email: jose@example.edu
  - :name: Kai O'Neil
    :sid:
    :email: kai@example.edu
  :created_at: 2019-11-28 21:00:00.000000000 -08:00
  :results: !ruby/hash:ActiveSupport::HashWithIndifferentAccess
    score: 0.0
  :history:
  - :created_at: 2019-11-01 04:05:06.000000000 Z
submission_1:
  :submitters:
  - {:name: José Núñez, :sid: '0012', :email: jose@example.edu}
  :created_at: 2019-11-01 04:05:06.000000000 Z
submission_3:
  :submitters:
  - {:name: "=1+1", :sid: '7', :email: one@example.edu}
  :created_at: 2019-11-28 04:59:00.000000000 Z
submission_4:
  :submitters:
  - {:name: Noor Lind, :sid: '7', :email: noor@example.edu}
  :created_at: 2019-11-20 04:05:06.000000000 Z
""".replace("{:name:", '{":name":')
    .replace(", :sid:", ', ":sid":')
    .replace(", :email:", ', ":email":')
)


def test_gradescope(grade):
    files = {f"submission_{n}/answer.txt": score for n, score in enumerate(["1", "40", "42"], 1)}
    files |= {"submission_metadata.yml": METADATA, "submission_9/answer.txt": "0"}
    run = grade("gradescope", {f"assignment_5_export/{n}": t for n, t in files.items()}, *DUE)
    expected = {"0012": 32, "kai@example.edu": 32, "one@example.edu": 42, "noor@example.edu": None}
    assert scores() == expected and "submission_9" in run.err
    assert ["'=1+1", "7", "one@example.edu", "42"] in rows(upload("gradescope.csv"))
    assert ["Noor Lind", "7", "noor@example.edu", ""] in rows(upload("gradescope.csv"))


@pytest.mark.parametrize(
    "text", ["", "[", "a: b", "a: {':submitters': [[]]}", "[" * 100_000], ids=len
)
def test_bad_metadata_is_refused(grade, text):
    assert "expected YAML" in grade("gradescope", {"submission_metadata.yml": text}).refusal


@pytest.mark.parametrize("site", ["canvas", "moodle", "sakai", "gradescope"])
def test_the_wrong_download_is_refused(grade, site):
    assert grade(site, {"notes.txt": ""}).refusal.startswith("export.zip: ")
    assert "not a whole zip" in grade(site, zipped(CANVAS)[:-40]).refusal


@pytest.mark.parametrize(
    ("name", "cause"), [("a/" * 40 + "answer.txt", "NOT_UNPACKED"), ("answer.txt", "BAD_DOWNLOAD")]
)
def test_files_that_cannot_be_unpacked_need_review_for_that_reason(grade, name, cause):
    download = zipped({f"Ada Okoro_7_assignsubmission_file/{name}": "the text"})
    grade("moodle", download.replace(b"the text", b"bit rot!"))
    [reason] = results()["7"]["review"]
    feedback = Path("out/feedback/7.txt").read_text()
    assert reason["cause"] == cause
    assert reason["words"] in feedback and reason["action"] not in feedback


PIECES = ["a", "_1", "_2_", "/", "../", "\\", "(b)", "_assignsubmission_file", "submission_1", "\n"]
SITE_FILES = {"grades.csv": SAKAI["HW 5/grades.csv"], "submission_metadata.yml": METADATA}


@pytest.mark.parametrize("site", ["canvas", "moodle", "sakai", "gradescope"])
@given(names=st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), max_size=4))
def test_any_names_are_read_or_refused_and_stay_in_their_folder(tmp_path, site, names):
    (path := tmp_path / "any.zip").write_bytes(zipped(dict.fromkeys(names, "") | SITE_FILES))
    with ExitStack() as stack:
        download = Download(path, stack)
        try:
            export = import_module(f"nbexact.grading.sites.{site}").Site(download, None, None, None)
        except InputError:
            return
        assert export.submissions
        assert all(p.name == "grades.csv" or p.name.isdigit() for p in download.scratch.iterdir())
