"""Tell a fault in the program from what only stops it running here, and word the notes."""

import re
from collections.abc import Mapping

import numpy as np

from nbexact.check.reviews.findings import Finding
from nbexact.check.reviews.judge import Judge
from nbexact.check.reviews.stages import LOAD, RUN, SKLEARN, SOURCES, TEST, TRAIN, TRANSFER
from nbexact.check.reviews.trace import Trace

PYTHON_2 = (
    "The program needs Python 2. Install Python 2.7 with the libraries that it imports. "
    "`grade` finds python2 on the PATH; `check` takes --python."
)
PYTHON_2_SYNTAX = re.compile(r"(?m)^[ \t]*(print[ \t]+[^\s(=]|except [\w.]+, *\w+:)")
PYTHON_3_SYNTAX = re.compile(r"""[(=,] *f["']|print\(.*, *(end|sep) *=""")
INSTALL = "Install it for the interpreter that runs the program, or name another with --python."
CAUSES = {
    r"(ModuleNotFound|Import)Error": "The program needs a missing library: {}. " + INSTALL,
    r"LookupError": "The program needs NLTK's data: {}. Install it in the nltk_data folder "
    "under the interpreter's prefix.",
    r"TabError|NameError: name '(xrange|raw_input|unicode|reduce|reload|file|long|basestring)'"
    r"|.*attribute '(iter(items|keys|values)|has_key|decode|maketrans|setdefaultencoding)'"
    r"|TypeError: .*('dict_\w+'|translate\(\)|'(map|filter|zip)'|'float' object cannot be i"
    r"|slice indices must be)": PYTHON_2 + " Python 3 says: {}",
    r"AttributeError: (module '(numpy|scipy|pandas|sklearn|time)|'DataFrame'|`np\.)"
    r"|TypeError: only (0-dimensional|length-1)|ValueError: setting an array element": (
        "The program may need older libraries: {}. Name the course's interpreter with --python."
    ),
    r"(FileNotFound|IO|OS|NotADirectory)Error: \[Errno 20?\]"
    r"(?!.*'data_sets/+\w+_set/+(pos|neg)(?!/+\.))": "The program needs a file that is "
    "not there: {}. Run it by hand, with the data where it expects them.",
    r"EOFError": "The program waits for typed input: {}. Run it by hand.",
}
"""Errors that right mathematics can meet, and what to do about each."""
APART = "It was tried apart from the rest of the program, and gave: "
RANKS_WORDS = r"most_common|FreqDist|argsort|reverse *= *True"
LOOKALIKES = {
    TRANSFER: "transfer|bow",
    LOAD: "load_?data",
    TRAIN["multinomial"]: "(mul|mnb).*train|train.*(mul|mnb)",
    TEST["multinomial"]: "(mul|mnb).*test(?!_?direct)|test.*(mul|mnb)",
    TRAIN["bernoulli"]: "(ber|bnb).*train|train.*(ber|bnb)",
    TEST["bernoulli"]: "(ber|bnb).*test|test.*(ber|bnb)",
}


def undefined(trace: Trace) -> dict[str, Finding]:
    """Return a finding for each required function that the program lacks."""
    if trace.stop and not trace.said("defines"):
        return dict.fromkeys((RUN, *SOURCES), trace.stop)
    findings = {}
    for stage, pattern in LOOKALIKES.items():
        if stage not in trace.said("found") and trace.said("end"):
            alike = [name for name in trace.said("defines")[0] if re.search(pattern, name.lower())]
            if alike or (trace.said("end")[0] and not trace.said("found")):
                others = f", but {alike[0]:.60} may do its work" if alike else ""
                findings[stage] = Finding("skipped", f"It is not a function of the module{others}.")
            else:
                findings[stage] = Finding("bad-format", "It is not defined.")
    return findings


def find(findings: Mapping[str, Finding], first: Judge, source: str) -> list[str]:
    """Return what a person must do before the findings can be trusted."""
    if findings[RUN].detail.startswith(("Syntax", "Indent")) and PYTHON_2_SYNTAX.search(source):
        return [PYTHON_2]
    failed = {stage: found for stage, found in findings.items() if found.verdict != "passed"}
    errors = [found.detail.removeprefix(APART) for found in failed.values()]
    causes = {name: cause for cause, names in first.trace.said("missing") for name in names}
    found = []
    for error in errors:
        if name := re.match(r"NameError: (?:global )?name '(\w+)'", error):
            error = causes.get(name[1], causes.get("*", error))
        found += [note.format(error) for sign, note in CAUSES.items() if re.match(sign, error)]
    if PYTHON_3_SYNTAX.search(source):
        found = [note for note in found if not note.startswith(PYTHON_2)]
    if (lent := first.trace.said("lent")) and failed.keys() - {SKLEARN}:
        found.append(
            f"The program reads {lent[0]}, which was not submitted, and it fails with the "
            "dictionary in use. Add that file to the submission."
        )
    if re.search(RANKS_WORDS, source) and any(e.startswith("IndexError") for e in errors):
        found.append("The program may need more words than the corpus has. Run it by hand.")
    call, data = first.loading.call, first.loading.data
    varied = data and len(np.unique(data[0].counts, axis=0)) > 50
    if LOAD in failed and call and not call.reviews and varied:
        found.append("The program reads other data than it is given. Run it by hand.")
    return [*dict.fromkeys(found)] or [
        f"{stage} could not be judged. {finding.detail.rstrip('.')}. Mark it by hand."
        for stage, finding in failed.items()
        if finding.verdict == "skipped"
    ]


def notes(trace: Trace, findings: Mapping[str, Finding]) -> list[str]:
    """Return what is worth knowing but costs nothing."""
    found = [trace.note] * bool(trace.note)
    found += [f"Went on despite {cause}." for cause, _ in trace.said("missing")]
    found += [f"{name} is missing, so the dictionary stood in." for name in trace.said("lent")]
    if trace.stop and findings[RUN].verdict == "passed" and trace.stop != findings[SKLEARN]:
        found.append(f"After printing its results, the program ends with {trace.stop.detail}.")
    return [*dict.fromkeys(found)]
