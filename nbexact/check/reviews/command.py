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
        shown = finding.example._asdict() if finding.example else {}
        outcome = " Expected {expected}; got {actual}.".format_map(shown) if shown else ""
        return replace(finding, message=finding.message + outcome, input=source | shown)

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
        parts = []
        if example := small.finding.example:
            titles = (f"An input that shows it, for {small.stage}:", "Expected:", "Got:")
            texts = zip((*titles, "The calculation:"), example, strict=False)
            parts.append("\n".join(report.titled(title, text) for title, text in texts if text))
        ending = report.NOT_SAVED
        if save:
            make_empty_folder(save)
            write_corpus(small.corpus, save)
            command = ["check", "reviews", save, "--module", module]
            for option, value in (("--python", python), ("--rubric", rubric)):
                command += [option, value] if value else []
            ending, result.extra["saved"] = report.save_command(save, command), str(save)
        result.example = "\n\n".join([*parts, ending])
    return result
