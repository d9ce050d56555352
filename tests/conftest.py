import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

quick = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.register_profile("quick", quick)
settings.register_profile("long", quick, max_examples=5000, derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def course_data():
    folder = os.environ.get("NBEXACT_COURSE_DATA")
    if not folder:
        pytest.skip("NBEXACT_COURSE_DATA does not name the folder of the course's data")
    return Path(folder).resolve()
