"""Gradescope's Export Submissions: a folder for each submission, and who made it in YAML."""

import re
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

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


class Site(Export):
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
        for _, _, people in records:
            for sid, _, email in people:
                emails[sid].add(email.lower())
        self._people = {}
        for time, folder, people in records:
            paths, notes = self.download.unpack(folders.pop(folder, []))
            for sid, name, email in people or [("", "", "")]:
                student = (
                    (sid if len(emails[sid]) == 1 else "") or email or f"{folder} {name}".strip()
                )
                self._people[student] = [name, sid, email]
                self.aliases.append((student, email))
                self.submissions.pop(student, None)  # A later submission replaces an earlier one.
                self.add(Submission(student, paths, name, time, notes=notes))
        return [folder for folder in folders if folder != METADATA]

    def upload(self, grades: dict[str, Grade]) -> dict[str, bytes]:
        """Gradescope imports no scores, so this is a table for whichever gradebook does."""
        people = {student: [grade.name, student, ""] for student, grade in grades.items()}
        rows = [
            [*person, points(grades[student].score) if student in grades else ""]
            for student, person in (self._people | people | self._people).items()
        ]
        return {self.upload_name: table([["Name", "SID", "Email", "Score"], *rows]).encode()}

    def _records(self, metadata: str) -> list[tuple[datetime | None, str, list[tuple[str, ...]]]]:
        """Return each submission's time, folder and people (id, name, address), oldest first."""
        content, where = self.download.read(metadata), f"{self.download.path}/{metadata}"
        try:
            _check_depth(content)
            records = [
                (
                    instant(_text(record, ":created_at")),
                    folder,
                    [
                        tuple(_text(person, key) for key in (":sid", ":name", ":email"))
                        for person in record[":submitters"]
                    ],
                )
                for folder, record in yaml.load(content, LOADER).items()
            ]
        except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
            mark = getattr(error, "problem_mark", None)
            problem = "expected YAML that lists each submission's :submitters"
            raise InputError(where, problem, mark and mark.line + 1) from None
        return sorted(records, key=lambda record: record[0] or datetime.min.replace(tzinfo=UTC))


def _text(record: dict[str, Any], key: str) -> str:
    value: str = record.get(key, "").strip()
    return "" if value in ("null", "~") else value


def _check_depth(content: bytes) -> None:
    """The C loader recurses without a limit; its parser does not recurse."""
    depth = 0
    for event in yaml.parse(content, LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise yaml.YAMLError
