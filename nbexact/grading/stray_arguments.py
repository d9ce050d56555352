"""Refuse an argument that is plainly no student's work, and name the option that was meant."""

import os
import re
import zipfile
from itertools import islice
from pathlib import Path

from nbexact.errors import InputError

SHEETS = (".csv", ".tsv", ".xls", ".xlsx", ".ods")
MOST_NAMES = 5000
PEOPLE = {
    "canvas": re.compile(
        r"(?i)(?:[^/]*/)?((?:[^\W\d][^/]*?_\d+)|(?:late_)?anon_[a-z0-9]+)_(?:\d+_[^/]+|(?:text|link)\.html)"
    ),
    "moodle": re.compile(r"(?:[^/]*/)?([^/]*)_assignsubmission_.*", re.DOTALL),
}
"""What every name in the site's download looks like. The group tells one person from another."""


def refuse_if_no_student(path: Path) -> None:
    if path.is_file() and path.suffix.lower() in SHEETS:
        meant = "--gradebook for the site's own file, or --adjust for marks"
        raise InputError(path, f"is a spreadsheet, not a student's work; give it to {meant}")
    if path.is_file() and path.suffix.lower() == ".toml":
        raise InputError(path, "is not a student's work; give it to --rubric")
    if (path / "store/run.json").is_file():
        raise InputError(path, "holds results, not a student's work; give it to --out")
    if site := _site_of(path):
        problem = f"is a download from {site.capitalize()}, not one student's work"
        raise InputError(path, f"{problem}; give it alone, after --from {site}")


def _site_of(path: Path) -> str | None:
    names = [name for name in _names(path) if not re.search(r"__MACOSX/|\.DS_Store$|/$", name)]
    outer = [name for name in names if name.count("/") <= 2]
    if any(name.rpartition("/")[2] == "submission_metadata.yml" for name in outer):
        return "gradescope"
    grade_files = [name for name in outer if name.rpartition("/")[2] == "grades.csv"]
    for grade_file in grade_files:
        student_folder = re.escape(grade_file.removesuffix("grades.csv")) + r"[^/]*\([^/]+\)[/_]"
        if any(re.match(student_folder, name) for name in names):
            return "sakai"
    for site, pattern in PEOPLE.items():
        matches = [pattern.fullmatch(name) for name in names]
        people = {match[1] for match in matches if match}
        # A folder of one person's files may have been sorted out of a download by hand.
        fewest_people = 2 if path.is_dir() else 1
        if all(matches) and len(people) >= fewest_people:
            return site
    return None


def _names(path: Path) -> list[str]:
    if path.is_dir():
        files = (os.path.join(folder, name) for folder, _, own in os.walk(path) for name in own)
        return [os.path.relpath(file, path) for file in islice(files, MOST_NAMES)]
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()[:MOST_NAMES]
    except zipfile.BadZipFile, OSError, ValueError, NotImplementedError:
        return []
