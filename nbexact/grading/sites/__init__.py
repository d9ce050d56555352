"""Course sites. Each has a module whose `Site` reads the download and fills in the upload."""

SITES = {
    "canvas": ("canvas.csv", "canvas-feedback.zip"),
    "moodle": ("moodle.csv",),
    "sakai": ("sakai.zip",),
    "gradescope": ("gradescope.csv",),
}
"""Each site's module, which is also its name for --from, with the files that it may upload."""
