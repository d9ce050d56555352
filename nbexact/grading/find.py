"""Unpack a submission, undo what uploading did to it, and find its program."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from nbexact.causes import Blocked, Blocker, Cause
from nbexact.errors import InputError, LimitError, quoted
from nbexact.grading.record import Submission
from nbexact.runner.archives import Unpacker
from nbexact.runner.inside import PREFIX
from nbexact.runner.sources import MAX_SOURCE_BYTES, NOTEBOOK, read_source, repair

COPY_NUMBER = r"(?:-\d{1,2}| ?\(\d+\))*"
"""What course sites and browsers add to a name that they have seen before."""
BACKUPS = {"old", "backup", "backups", "bak"}
DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages")
MOST_README_CHARACTERS = 20_000
MOST_LISTED = 6
NOT_PROGRAMS = {".txt", ".md", ".pdf", ".doc", ".docx", ".rtf", ".data", ".csv", ".png", ".jpg"}
SCRIPT_SUFFIXES = {"python": ".py", "ruby": ".rb", "node": ".js"}
"""By the interpreter that a #! line names."""
CPP_HEADER = re.compile(r"^# *include *<([if]o?stream|bits/stdc)", re.MULTILINE)


def unpack(submission: Submission, folder: Path, suffixes: Collection[str]) -> list[str]:
    """Fill an empty folder with the submission, and return a note for each repair.

    Source files, known by these suffixes, get back the names that their author gave them, and
    are saved as their tools expect. A notebook gets a script beside it.
    """
    unpacker = Unpacker()
    try:
        for path in submission.paths:
            unpacker.add(path, folder)
    except (InputError, LimitError) as error:
        raise Blocked(Cause.NOT_UNPACKED.blocker(problem=error)) from None
    notes = unpacker.notes + _restore_names(folder, [*suffixes, NOTEBOOK])
    for path in files_in(folder):
        is_source = path.suffix in suffixes and path.stat().st_size <= MAX_SOURCE_BYTES
        if is_source or (path.suffix == NOTEBOOK and not path.with_suffix(".py").exists()):
            try:
                if note := repair(path):
                    notes.append(note)
            except InputError as error:
                notes.append(f"Could not read {error}.")
    return notes


def files_in(folder: Path) -> list[Path]:
    """Return the author's own files, the outermost first."""
    files = [p for p in folder.rglob("*") if "node_modules" not in p.parts and p.is_file()]
    return sorted(files, key=lambda path: (len(path.parts), path))


def _restore_names(folder: Path, suffixes: Collection[str]) -> list[str]:
    endings = "|".join(map(re.escape, suffixes))
    changed = re.compile(rf"(.+?){COPY_NUMBER}({endings}){COPY_NUMBER}(?:\.txt)?", re.IGNORECASE)
    originals = {
        path: path.with_name(match[1] + match[2].lower())
        for path in files_in(folder)
        if (match := changed.fullmatch(path.name))
    }
    claims = Counter(originals.values())
    renamed = [path for path, name in originals.items() if path != name and claims[name] == 1]
    sources = {path: read_source(path) for path in originals} if renamed else {}
    notes = []
    for path in renamed:
        original = originals[path]
        loaded_as = re.compile(rf"""["'/]{re.escape(path.stem)}(\.\w+)?["']""")
        if not any(loaded_as.search(text) for other, text in sources.items() if other != path):
            path.rename(original)
            notes.append(f"Renamed {quoted(path.name, 80)} to {quoted(original.name, 80)}.")
    return notes


def correct_suffixes(folder: Path, stem: str) -> None:
    """Rename C++ that is in a .c file, and a script that is called just `stem`."""
    for path in files_in(folder):
        suffix = _true_suffix(path, stem)
        if suffix and not path.with_suffix(suffix).exists():
            path.rename(path.with_suffix(suffix))


def _true_suffix(path: Path, stem: str) -> str | None:
    if path.suffix == ".c" and CPP_HEADER.search(read_source(path)):
        return ".cpp"
    if path.name == stem and not path.suffix:
        first_line = read_source(path).partition("\n")[0]
        for interpreter, suffix in SCRIPT_SUFFIXES.items():
            if first_line.startswith("#!") and interpreter in first_line:
                return suffix
    return None


def find_program(folder: Path, stem: str, signs: Mapping[str, str]) -> tuple[Path, list[str]]:
    """Return the main file, which the handout names `stem`, and notes on how it was found.

    `signs` has, for each suffix, a pattern that tells a main file from a helper.
    """
    files = files_in(folder)
    if not files:
        raise Blocked(Cause.NO_FILES.blocker())
    sources = {path: read_source(path) for path in files if path.suffix in signs}
    if not sources:
        suffixes = ", ".join([*signs, NOTEBOOK])
        raise Blocked(Cause.NO_PROGRAM.blocker(suffixes=suffixes, files=_listed(files, folder)))
    found = _likeliest_programs(sources, folder, stem, signs)
    # Copies of one program count once, and the outermost stands for them.
    distinct = sorted({sources[path].strip(): path for path in reversed(found)}.values())
    if len(distinct) > 1:
        raise Blocked(Cause.SEVERAL_PROGRAMS.blocker(files=_listed(distinct, folder)))
    program = distinct[0]
    if stem in ("", program.stem) and program.parent == folder:
        return program, []
    return program, [f"Found the program at {_listed(distinct, folder)}."]


def _likeliest_programs(
    sources: Mapping[Path, str], folder: Path, stem: str, signs: Mapping[str, str]
) -> list[Path]:
    mains = [path for path, text in sources.items() if re.search(signs[path.suffix], text, re.M)]
    expected_name = re.compile(re.escape(stem) + COPY_NUMBER, re.IGNORECASE)
    named = [path for path in sources if expected_name.fullmatch(path.stem)]
    named_mains = [path for path in mains if path in named]
    mains_without_tests = [path for path in mains if "test" not in path.stem.lower()]
    found = named_mains or mains_without_tests or named or mains or list(sources)
    found = _prefer(found, lambda path: _letters(stem) in _letters(path.stem))
    found = _prefer(found, lambda path: not _is_backup(path.relative_to(folder)))
    return _prefer(found, lambda path: not path.with_suffix(NOTEBOOK).exists())


def _prefer(paths: list[Path], is_better: Callable[[Path], bool]) -> list[Path]:
    """Keep the better paths, or all of them if none is better."""
    return [path for path in paths if is_better(path)] or paths


def _is_backup(path: Path) -> bool:
    return any(part.lower() in BACKUPS for part in path.parts)


def overlooked_program(folder: Path, main: Path, stem: str) -> Blocker | None:
    """For a `main` that gave no answers: ask for review if another file may be the program."""
    mentioned = set(re.findall(r"\w+", read_source(main)))
    others = [
        path
        for path in files_in(folder)
        if path.with_suffix("") != main.with_suffix("")
        and path.suffix.lower() not in NOT_PROGRAMS
        and not path.name.lower().startswith(("readme", ".", PREFIX))
        and path.stem not in mentioned - {stem}
    ]
    if main.stem.lower() == stem.lower() or not others:
        return None
    return Cause.OTHER_PROGRAM.blocker(main=quoted(main.name), other=quoted(others[0].name))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _listed(paths: list[Path], folder: Path) -> str:
    names = ", ".join(quoted(str(path.relative_to(folder)), 120) for path in paths[:MOST_LISTED])
    if len(paths) > MOST_LISTED:
        names += f" and {len(paths) - MOST_LISTED} more"
    return names


def is_readme(path: Path) -> bool:
    return "readme" in _letters(path.name)


def read_readme(files: list[Path], notes: list[str]) -> str | None:
    """Return the text of readme.txt, or else of whatever was plainly meant as the readme."""
    readmes = filter(is_readme, files)
    for path in sorted(readmes, key=lambda path: path.name.lower() != "readme.txt"):
        if text := read_source(path).strip():
            if path.name.lower() != "readme.txt":
                notes.append(f"Took {quoted(path.name)} as the readme.")
            is_text = path.suffix.lower() not in DOCUMENTS
            return text[:MOST_README_CHARACTERS] if is_text else f"(Open {path.name} to read it.)"
    return None
