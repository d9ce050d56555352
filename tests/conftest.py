import gc
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, settings

from nbexact.cli import main
from nbexact.grading import programs
from nbexact.runner.environments import Environments
from nbexact.runner.interpreters import cache_folder

# Environments are built once for the whole suite, and NLTK's data is never downloaded.
CACHE = Path(__file__).parents[1] / ".pytest_cache/user"
os.environ["XDG_CACHE_HOME"] = str(CACHE)
os.environ["NBEXACT_NLTK_INDEX"] = (CACHE / "no-index.xml").as_uri()
# Idle BLAS threads would otherwise spin, on the core that the other worker needs.
os.environ["OPENBLAS_THREAD_TIMEOUT"] = "4"

quick = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.register_profile("quick", quick)
settings.register_profile("long", quick, max_examples=5000, derandomize=False)
settings.register_profile("mutants", quick, phases=[Phase.explicit, Phase.generate])
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def course_data():
    folder = os.environ.get("NBEXACT_COURSE_DATA")
    if not folder:
        pytest.skip("NBEXACT_COURSE_DATA does not name the folder of the course's data")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def only_marked_tests_download(request, monkeypatch):
    """A test that has a cache and a package index of its own may build what it likes."""
    build = Environments._build

    def guarded(*given):
        if cache_folder().is_relative_to(CACHE):
            pytest.fail("this test installs real libraries, so give it the mark `downloads`")
        return build(*given)

    if not request.node.get_closest_marker("downloads"):
        monkeypatch.setattr(Environments, "_build", guarded)


@pytest.fixture
def two_cases(monkeypatch):
    """Have `grade` run the last two of its cases, for tests that are not about the arithmetic."""
    chosen = programs.Marker._chosen
    monkeypatch.setattr(programs.Marker, "_chosen", lambda *given: [*chosen(*given)][-2:])


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def refusal(self):
        """The message, having checked that this is how bad input should end."""
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1), self
        return self.err.strip()


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run `nbexact` in this process, in a scratch folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["nbexact", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    """Write a file in the scratch folder, byte for byte, and return its name."""

    def put(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return put


def pytest_collection_finish():
    """Collect garbage as seldom as `nbexact` itself does."""
    gc.set_threshold(20_000)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("NBEXACT_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
