"""The files under upload/. They agree with the results, or a notice says that they do not."""

from pathlib import Path
from typing import TYPE_CHECKING

from nbexact.grading.policy import Grade
from nbexact.grading.sites import SITES
from nbexact.grading.store import write

if TYPE_CHECKING:
    from nbexact.grading.sites.export import Export

UPLOADS = [name for names in SITES.values() for name in names]


def uploads_in(out: Path) -> dict[str, Path]:
    return {name: out / "upload" / name for name in UPLOADS if (out / "upload" / name).is_file()}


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
