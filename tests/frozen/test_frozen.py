"""What the documented commands print on every golden case must not move.

outputs.json holds a digest for each command. It is added to, and never recorded again.
"""

import hashlib
import json
from pathlib import Path

import pytest

from nbexact.cases.golden import ROOT

DIGESTS = json.loads(Path(__file__).with_name("outputs.json").read_text())


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@pytest.mark.parametrize("case", DIGESTS)
def test_output_has_not_moved(cli, case, monkeypatch):
    monkeypatch.chdir(ROOT / case)
    runs = {command: cli(*command.split()) for command in DIGESTS[case]}
    assert {command: [run.status, digest(run.out)] for command, run in runs.items()} == DIGESTS[
        case
    ]
