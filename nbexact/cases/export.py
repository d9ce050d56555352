"""Write a fresh suite of golden cases, with their expected outputs."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from nbexact.assignment.interface import word_lists
from nbexact.assignment.settings import Settings, beside
from nbexact.cases import golden
from nbexact.cases.case import Case
from nbexact.cases.reviews import generate, write_corpus
from nbexact.cases.votes_suite import votes_suite
from nbexact.files import make_empty_folder


def export_handouts(root: Path, seed: int, names: Iterable[str]) -> list[golden.Golden]:
    make_empty_folder(root)
    if "votes" in names:
        for case in votes_suite(seed):
            folder = root / "votes" / case.name
            case.write(folder)
            _describe(folder, why=case.why, seed=seed)
    if "reviews" in names:
        folder = root / "reviews" / "generated"
        write_corpus(generate(seed, training=20, test=10), folder)
        why = "Generated reviews, some long enough to underflow a product."
        _describe(folder, why=why, seed=seed)
    return _with_outputs(root)


def export_cases(
    root: Path, seed: int, file: Settings, cases: Iterable[Case]
) -> list[golden.Golden]:
    """Each folder stands alone: it holds the assignment file, and any word lists."""
    cases = list(cases)
    make_empty_folder(root)
    moved = {name: Path(name).name for name in word_lists(file)}
    for case in cases:
        folder = root / "cases" / case.name
        case.write(folder)
        shutil.copyfile(file["path"], folder / golden.ASSIGNMENT_FILE)
        for name, copy in moved.items():
            shutil.copyfile(beside(file, name), folder / copy)
        train, test = case.form.names
        record = {"secret": case.secret, "train": train, "test": test, "moved": moved}
        _describe(folder, why=case.why, seed=seed, classes=case.form.classes, **record)
    return _with_outputs(root)


def _with_outputs(root: Path) -> list[golden.Golden]:
    cases = golden.load(root)
    for case in cases:
        golden.update(case)
    return cases


def _describe(folder: Path, **record: object) -> None:
    text = json.dumps({"format": golden.FORMAT, **record}, indent=2)
    (folder / "case.json").write_bytes(text.encode() + b"\n")
