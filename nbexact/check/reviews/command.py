"""Check a student's module on this computer, with no isolation, and write the report."""

import os
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from nbexact.assignment.rubric import load_rubric
from nbexact.cases.reviews import write_corpus
from nbexact.check import report
from nbexact.check.finding import Finding
from nbexact.check.reviews.assess import Assessor
from nbexact.check.reviews.shrinking import Small
from nbexact.files import StrPath, make_empty_folder


def check_module(
    module: Path,
    data: StrPath | None = None,
    python: str | None = None,
    seed: int = 0,
    timeout: float | None = None,
    save: Path | None = None,
    rubric: Path | None = None,
) -> report.Report:
    """Check the module on a generated corpus, and on the given reviews too."""
    rules = load_rubric("reviews", rubric)
    rules = replace(rules, seconds=timeout or rules.seconds)
    interpreter = python and os.path.abspath(shutil.which(python) or python)
    with closing(Assessor(rules, seed, "none", interpreter, data)) as assessor:
        found = assessor.assess(module, shrinks=True)
    small = None if found.blockers else found.small

    def reported(finding: Finding) -> Finding:
        source = {"data": str(data)} if finding.input["given"] else {"seed": seed}
        if small and small.stage == finding.where:
            finding = replace(small.finding, where=finding.where)
        example = finding.example
        if not example:
            return replace(finding, input=source)
        message = f"{finding.message} Expected {example.expected}; got {example.actual}."
        return replace(finding, message=message, input=source | example._asdict())

    failed = [reported(finding) for finding in found.findings.values() if not finding.passed]
    unnamed = [finding.where for finding in failed if finding.example and not finding.mistakes]
    result = report.Report(
        str(module),
        findings=sorted(failed, key=lambda finding: finding.verdict == "skipped"),
        mistakes=found.mistakes,
        rivals=found.rivals,
        notes=[
            *(f"No known mistake explains {stage}." for stage in unnamed),
            *(blocker.for_author for blocker in found.blockers),
            *found.notes,
            f"{len(found.findings) - len(failed)} of {len(found.findings)} stages pass.",
        ],
        extra={"stages": {stage: finding.verdict for stage, finding in found.findings.items()}},
    )
    if small:
        ending = report.NOT_SAVED
        if save:
            make_empty_folder(save)
            write_corpus(small.corpus, save)
            command = ["check", "reviews", save, "--module", module]
            for option, value in (("--python", python), ("--rubric", rubric)):
                if value:
                    command += [option, value]
            ending = report.save_command(save, command)
            result.extra["saved"] = str(save)
        result.example = _with_example(small, ending)
    return result


def _with_example(small: Small, ending: str) -> str:
    example = small.finding.example
    if not example:
        return ending
    titles = (
        f"An input that shows it, for {small.stage}:",
        "Expected:",
        "Got:",
        "The calculation:",
    )
    sections = zip(titles, example, strict=False)
    shown = "\n".join(report.titled(title, text) for title, text in sections if text)
    return f"{shown}\n\n{ending}"
