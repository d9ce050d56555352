"""The files under upload/. They agree with the results, or a notice says that they do not."""

from pathlib import Path
from typing import TYPE_CHECKING

from nbexact.grading.policy import Grade, Policy
from nbexact.grading.roster import ON_THE_SITE, Offer, Roster, Source
from nbexact.grading.sites import SITES
from nbexact.grading.store import write

if TYPE_CHECKING:
    from nbexact.grading.sites.export import Export

UPLOADS = [name for names in SITES.values() for name in names]


def uploads_in(out: Path) -> dict[str, Path]:
    return {name: out / "upload" / name for name in UPLOADS if (out / "upload" / name).is_file()}


def for_upload(
    grades: list[Grade], roster: Roster, export: Export | None, site: str | None, policy: Policy
) -> tuple[dict[str, Grade], list[str]]:
    """Return the grades that may go to the site, and a notice for each that belongs elsewhere."""
    assignment, names = (export.assignment, export.names) if export else ("", {})
    chosen, notices = {}, []
    for grade in grades:
        if grade.review:
            continue
        student, name = grade.student, names.get(grade.student, "")
        row = Source(ON_THE_SITE, "", site or "", assignment, name)
        source = roster.sources.get(student)
        if not source:  # Marked by a person, or by a version that recorded no places.
            if policy.settles(student):
                chosen[student] = grade
        elif _belongs_in(row, source, roster.on_site.get(student)):
            chosen[student] = grade
        elif name:
            where = roster.describe(source)
            notices.append(f"Not uploaded for {name} ({student}): that work was {where}.")
    return chosen, notices


def _belongs_in(row: Source, marked: Source, downloaded: Offer | None) -> bool:
    """Work from another assignment's download, or under another name, is not that of the row."""
    is_todays_work = downloaded is not None and downloaded.source.work == marked.work
    return marked.place != ON_THE_SITE or is_todays_work or marked.is_at(row)


def write_upload(
    export: Export | None, grades: dict[str, Grade], out: Path, site_is_given: bool
) -> list[str]:
    """Write the site's files for these grades, remove any others, and return the notices."""
    earlier, folder = uploads_in(out), out / "upload"
    if not (export or site_is_given):  # Only a folder of format 1 has an upload but no site.
        advice = "is from an earlier run, and is not up to date. Give --from and the download"
        return [f"{path} {advice}." for path in earlier.values()]
    files = export.upload(grades) if export else {}
    is_update = any(earlier[name].read_bytes() != files[name] for name in earlier.keys() & files)
    for name, content in files.items():
        folder.mkdir(exist_ok=True)
        write(folder / name, content)
    for name in earlier.keys() - files.keys():
        earlier[name].unlink()
    if not export:
        return []
    if is_update and export.update_advice:
        return [*export.notices, export.update_advice]
    return list(export.notices)
