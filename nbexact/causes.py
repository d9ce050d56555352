"""Why a piece of work goes to a person. Code decides by the cause; the words are made last."""

from enum import Enum
from typing import NamedTuple

CODE_POINTS = "under Code on the class page, or in the `code` column of the --adjust file"
BY_HAND = f"Read the code, and give its points {CODE_POINTS}."
INSTALL_PYTHON = (
    "Install it with `micromamba create -y -p {folder} -c conda-forge python={version} pip` "
    "(conda takes the same words), and run nbexact again."
)


class Cause(Enum):
    """Each has words for the student, and an action for the staff that no student is shown."""

    # The submission
    NO_FILES = ("No files were handed in.", "Ask the student for them.")
    TEXT_ONLY = ("Only text or a link was handed in.", "Read it on the course site.")
    DRAFT = (
        "The site holds this work as a draft, which was not submitted.",
        f"If it counts, give its points {CODE_POINTS}.",
    )
    MIXED_FILES = (
        "The site's download does not tell these files from the staff's own.",
        "Grade the student's own files from a folder named {student}, with --replace.",
    )
    NOT_UNPACKED = ("The files could not be unpacked: {problem}.", "Ask for the source files.")
    BAD_DOWNLOAD = (
        "The grader could not take {file} from the course site's download: {reason}.",
        "Download the class again, and grade again.",
    )
    NO_PROGRAM = (
        "No program ending in {suffixes} was found among {files}.",
        "Run it by hand if it is in another language or kind of archive, or ask for the source.",
    )
    SEVERAL_PROGRAMS = (
        "The program could be any of {files}.",
        "Leave only the right one in the submission, and grade again. For work in a site's "
        "download, put it in a folder named by the student's id, and grade that with --replace.",
    )
    OTHER_PROGRAM = (
        "{main} gives no answers, but the program may be in {other}.",
        "See the readme, and run it by hand.",
    )
    FORBIDDEN_LIBRARY = (
        "{file} uses {library}, which the assignment forbids.",
        BY_HAND,
    )

    # What the program needs
    MISSING_PACKAGE = (
        "The program needs {name}, which is missing where it was run.",
        "If that is the student's own file, ask for it. If it is a library that students may use, "
        "add its package to `packages` under [python] in a rubric (`nbexact rubric {assignment} > "
        "rubric.toml` writes one), and run nbexact again with `--rubric rubric.toml`.",
    )
    MISSING_FROM_FILE = (
        "The program needs {name}, which is missing where it was run.",
        "If that is the student's own file, ask for it. If it is a library that students may use, "
        "list its package, with the others, in `packages` under [python] in the assignment file, "
        "and run nbexact again.",
    )
    MISSING_IN_GIVEN_PYTHON = (
        "The program needs {name}, which is missing where it was run.",
        "If that is the student's own file, ask for it. If it is a library that students may use, "
        "run `{python} -m pip install` with its package's name, and run nbexact again.",
    )
    MISSING_LIBRARY = (
        "The program needs {name}, which is missing where it was run.",
        "If that is the student's own file, ask for it. Otherwise install it, and grade again.",
    )
    MISSING_ATTRIBUTE = (
        "The program uses {name}, which none of the library versions at hand has.",
        f"If that is a slip, give the points {CODE_POINTS}. Otherwise "
        "put a version that has it in `older_packages` under [python] in the rubric, and run "
        "nbexact again.",
    )
    MISSING_NLTK_DATA = (
        "The program needs NLTK's {name} data, which is missing where it was run.",
        "Run `{python} -m nltk.downloader {name}`, and run nbexact again.",
    )
    UNBUILT_ENVIRONMENT = (
        "The program may need libraries that could not be installed for it: {need}.",
        "Installing the rubric's `{key}` failed: {problem}. Check the network and the rubric's "
        "[python] table, and run nbexact again.",
    )
    OTHER_PYTHON = ("The program needs {python}: {sign}.", INSTALL_PYTHON)
    OTHER_VERSION = (
        "The program may need another version of {language}, or of a library.",
        "See its message, install that, and grade again.",
    )
    MISSING_FILE = (
        "The program reads {name}, which was not handed in.",
        "Add that file to the submission, and run nbexact again.",
    )

    # The machine
    NOT_RUN = ("The program could not be run here.", "{problem}. Put that right, and grade again.")
    REFUSED = ("The sandbox or the machine refused the program something: {error}.", BY_HAND)
    KILLED = (
        "The program was killed, perhaps as the machine ran out of memory.",
        "Grade again with fewer --jobs.",
    )
    OWN_FAULT = (
        "A fault in the grader stopped the marking.",
        "Mark this by hand, and please report the fault in nbexact: {problem}.",
    )

    # What the checker cannot follow
    UNSTEADY = (
        "Two runs of the program on the case {case} differed: {first}, then {second}.",
        BY_HAND,
    )
    HANGS = ("The program ran out of time, so {skipped} could not be tried.", BY_HAND)
    TYPED_INPUT = ("The program waits for typed input.", "Run it by hand.")
    NOT_FOLLOWED = ("The checker could not follow {stage}.", "{reason} " + BY_HAND)
    RIGHT_PREDICTIONS = (
        "The checker could not confirm {stage}, though the predictions are exactly right.",
        "It found: {reason} " + BY_HAND,
    )

    # The grade
    MISSING_MARK = (
        "The points for {part} have not been given yet.",
        "Give the points for {part}, on the class page or the --adjust file.",
    )
    UNKNOWN_LATENESS = (
        "{lateness}, at an unknown time.",
        "Give days late, on the class page or the --adjust file.",
    )
    EARLIER_MARKS = ("Grading again gave no score, so the earlier marks are shown.", "")
    STORED = ("The course staff must look at this work.", "{notes}")

    def __new__(cls, *texts: str) -> Cause:
        cause = object.__new__(cls)
        cause._value_ = len(cls.__members__)  # Two causes may share their words.
        return cause

    def __init__(self, words: str, action: str) -> None:
        self._words, self._action = words, action

    @property
    def is_marked_by_hand(self) -> bool:
        return self in (Cause.NOT_FOLLOWED, Cause.RIGHT_PREDICTIONS, Cause.HANGS, Cause.REFUSED)

    def blocker(self, **facts: object) -> Blocker:
        return Blocker(self, self._words.format_map(facts), self._action.format_map(facts))


class Blocker(NamedTuple):
    """One reason why a person must look before the work can have a grade."""

    cause: Cause
    words: str
    action: str

    @property
    def for_staff(self) -> str:
        return f"{self.words} {self.action}".strip()

    @property
    def for_author(self) -> str:
        """What `check` tells someone who runs their own program, and gives no points."""
        return self.words if self.cause.is_marked_by_hand else self.for_staff


class Blocked(Exception):
    """Marking cannot go on."""

    def __init__(self, blocker: Blocker) -> None:
        super().__init__(blocker.for_staff)
        self.blocker = blocker
