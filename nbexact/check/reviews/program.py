"""Check a student's module on this computer, with no isolation, and write the report."""

import os
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from nbexact.assignments.reviews.corpus import CLASSES
from nbexact.assignments.reviews.vocabulary import HANDOUT_WORDS
from nbexact.check import report
from nbexact.check.reviews.examine import Examination
from nbexact.check.reviews.findings import ADVICE, Finding
from nbexact.check.reviews.models import Standard
from nbexact.check.reviews.smaller import shrink
from nbexact.check.reviews.trace import Program
from nbexact.corpus.reviews import TRAINING, Corpus, folder_of, generate, read_corpus, write_corpus
from nbexact.errors import InputError
from nbexact.files import StrPath
from nbexact.runner import Limits, run

STANDARD = Standard(HANDOUT_WORDS, tolerance=1e-6)
MEGABYTES = 4096


def read_balanced(data: StrPath) -> Corpus:
    """Read reviews for a program that may take the handout's prior of 1/2 for granted."""
    corpus = read_corpus(data)
    sizes = Counter(map(folder_of, corpus))
    pos, neg = (sizes[f"{TRAINING}/{label}"] for label in CLASSES)
    if pos != neg:
        problem = f"{pos} pos and {neg} neg training reviews; expected as many of each"
        raise InputError(data, problem)
    return corpus


def local_program(module: Path, folder: Path, python: str, seconds: float) -> Program:
    """Prepare to run the module in an empty folder."""

    def write(name: str, text: str) -> Path:
        (folder / name).write_bytes(text.encode())
        return folder / name

    return Program(
        module.absolute(),
        os.path.abspath(shutil.which(python) or python),
        Limits(seconds, MEGABYTES),
        write,
        lambda command, limits: run(command, limits, folder),
        lambda text: text.replace(f"{folder}/", ""),
    )


def check_module(
    module: Path,
    data: StrPath | None = None,
    python: str | None = None,
    seed: int = 0,
    timeout: float = 60,
    save: Path | None = None,
) -> report.Report:
    """Check the module on a generated corpus, and on the given reviews too."""
    given = read_balanced(data) if data else None
    with tempfile.TemporaryDirectory(prefix="nbexact-") as scratch:
        program = local_program(module, Path(scratch).resolve(), python or sys.executable, timeout)
        examination = Examination(program, generate(seed), STANDARD, given)
        small = shrink(examination)

    def finding(stage: str, found: Finding) -> report.Finding:
        shown = found.example._asdict() if found.example else {}
        evidence = examination.evidence.get(stage)
        source = {"data": str(data)} if evidence and evidence.corpus is given else {"seed": seed}
        outcome = " Expected {expected}; got {actual}.".format_map(shown) if shown else ""
        return report.Finding(found.verdict, stage, found.detail + outcome, source | shown)

    findings = examination.findings | ({small.stage: small.finding} if small else {})
    failed = {stage: found for stage, found in findings.items() if found.verdict != "passed"}
    unnamed = [s for s, found in failed.items() if found.example and not found.mistakes]
    result = report.Report(
        str(module),
        findings=[finding(stage, found) for stage, found in failed.items()],
        mistakes={name: ADVICE[name] for name in examination.mistakes},
        notes=[
            *(f"No known mistake explains {stage}." for stage in unnamed),
            *examination.obstacles,
            *examination.notes,
            f"{len(findings) - len(failed)} of {len(findings)} stages pass.",
        ],
        extra={"stages": {stage: found.verdict for stage, found in findings.items()}},
    )
    if small:
        folder = report.example_folder(save)
        write_corpus(small.corpus, folder)
        parts = []
        if example := small.finding.example:
            titles = (f"An input that shows it, for {small.stage}:", "Expected:", "Got:")
            texts = zip((*titles, "The calculation:"), example, strict=False)
            parts.append("\n".join(report.titled(title, text) for title, text in texts if text))
        command = ["check", "reviews", folder, "--module", module]
        command += ["--python", python] * bool(python)
        result.example = "\n\n".join([*parts, report.save_command(folder, command)])
        result.extra["saved"] = str(folder)
    return result
