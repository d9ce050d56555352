"""Gradescope's Export Submissions: a folder for each submission, and who made it in YAML."""

import re
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from nbexact.errors import InputError
from nbexact.grading.policy import Grade
from nbexact.grading.record import Submission
from nbexact.grading.sheet import points, table
from nbexact.grading.sites.export import Export, instant

METADATA = "submission_metadata.yml"
MAX_DEPTH = 100
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
"""Keeps every value as text, so that an id keeps its zeros, and builds no objects."""


class Person(NamedTuple):
    name: str = ""
    sid: str = ""
    email: str = ""


class Metadata(NamedTuple):
    """What the metadata says of one submission."""

    time: datetime | None
    folder: str
    people: list[Person]


class Site(Export):
    title = "Gradescope"
    upload_name = "gradescope.csv"

    def read_gradebook(self, path: Path | None, column: str | None) -> None:
        if path:
            raise InputError(path, "Gradescope has no gradebook to fill in; leave out --gradebook")

    def read_submissions(self) -> list[str]:
        metadata = self.download.outermost(METADATA)
        if not metadata:
            raise InputError(self.download.path, f"has no {METADATA}; expected Export Submissions")
        self.assignment = "".join(re.findall(r"assignment_\d+(?=_export/)", metadata))
        folders = defaultdict(list)
        for name in self.download.names:
            folder, _, file = name.removeprefix(metadata.removesuffix(METADATA)).partition("/")
            folders[folder].append((name, file or folder))
        records = self._records(metadata)
        # Students type their own ids, so two may share one. Their addresses then tell them apart.
        emails = defaultdict(set)
        for record in records:
            for person in record.people:
                emails[person.sid].add(person.email.lower())
        self._people: dict[str, Person] = {}
        for time, folder, people in records:
            paths, notes, blocker = self.download.unpack(folders.pop(folder, []))
            for person in people or [Person()]:
                if person.sid and len(emails[person.sid]) == 1:
                    student = person.sid
                else:
                    student = person.email or f"{folder} {person.name}".strip()
                self._people[student] = person
                self.aliases.append((student, person.email))
                self.submissions.pop(student, None)  # A later submission replaces an earlier one.
                work = Submission(student, paths, person.name, time, notes=notes, blocker=blocker)
                self.add(work)
        return [folder for folder in folders if folder != METADATA]

    def upload(self, grades: dict[str, Grade]) -> dict[str, bytes]:
        """Gradescope imports no scores, so this is a table for whichever gradebook does."""
        people = dict(self._people)
        for student, grade in grades.items():
            people.setdefault(student, Person(grade.name, student))
        rows = [["Name", "SID", "Email", "Score"]]
        for student, person in people.items():
            score = points(grades[student].score) if student in grades else ""
            rows.append([person.name, person.sid, person.email, score])
        return {self.upload_name: table(rows).encode()}

    def _records(self, metadata: str) -> list[Metadata]:
        """Return a record of each submission, the oldest first."""
        content, where = self.download.read(metadata), f"{self.download.path}/{metadata}"
        try:
            _check_depth(content)
            saved = yaml.load(content, LOADER)
            records = [_record(folder, fields) for folder, fields in saved.items()]
        except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
            mark = getattr(error, "problem_mark", None)
            problem = "expected YAML that lists each submission's :submitters"
            raise InputError(where, problem, mark.line + 1 if mark else None) from None
        return sorted(records, key=lambda record: record.time or datetime.min.replace(tzinfo=UTC))


def _record(folder: str, fields: dict[str, Any]) -> Metadata:
    people = [
        Person(_text(person, ":name"), _text(person, ":sid"), _text(person, ":email"))
        for person in fields[":submitters"]
    ]
    return Metadata(instant(_text(fields, ":created_at")), folder, people)


def _text(record: dict[str, Any], key: str) -> str:
    value: str = record.get(key, "").strip()
    return "" if value in ("null", "~") else value


def _check_depth(content: bytes) -> None:
    """Refuse deep nesting, which would crash the C loader. Its parser does not recurse."""
    depth = 0
    for event in yaml.parse(content, LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_DEPTH:
            raise yaml.YAMLError
