import hashlib
import json
import shutil
from pathlib import Path

from nbexact.cases import golden
from tests import textbook


def test_the_corpus_is_what_the_kernel_computes(cli):
    run = cli("golden", "verify")
    assert run.status == 0, run.out
    assert len(cli("golden", "list").out.splitlines()) == len([*golden.ROOT.glob("*/*/case.json")])


def test_the_votes_answers_are_the_oracles():
    for case in golden.load(kinds=["votes"]):
        votes = case.votes()
        for reading in ("class-rows", "known-votes"):
            lines = (case.folder / f"exact.{reading}.txt").read_text().split()
            for row, line in [*zip(votes.test, lines, strict=True)][:20]:
                label, exact = textbook.votes(votes.training, row, reading == "known-votes")
                assert line == f"{label},{exact}", case.name


def test_verify_notices_a_changed_answer_and_update_mends_it(cli, write):
    shutil.copytree(golden.ROOT / "votes/zero-count", "suite/votes/case")
    write("suite/votes/case/expected.class-rows.txt", "democrat,0.5\n")
    run = cli("golden", "verify", "suite")
    assert run.status == 1 and "expected.class-rows.txt" in run.out
    assert cli("golden", "update", "suite").out == "Wrote votes/case/expected.class-rows.txt\n"
    assert cli("golden", "verify", "suite").status == 0


def test_update_cannot_hide_a_difference_from_the_worked_arithmetic(cli, write):
    shutil.copytree(golden.ROOT / "votes/zero-count", "suite/votes/case")
    write("suite/votes/case/test.data", "n,n\ny,y\n")
    cli("golden", "update", "suite")
    run = cli("golden", "verify", "suite")
    assert run.status == 1 and "row 1 differs from its worked arithmetic" in run.out


def test_a_damaged_record_is_refused(cli, write):
    shutil.copytree(golden.ROOT / "votes/zero-count", "suite/votes/case")
    worked = [3, {"plain": []}, {"class-rows": [{}]}, {"class-rows": [{"democrat": "1/0"}] * 2}]
    records = [
        {"format": 2, "why": ""},
        [],
        *({"format": 1, "why": "", "worked": w} for w in worked),
    ]
    for text in ["{", *map(json.dumps, records)]:
        write("suite/votes/case/case.json", text)
        assert "case.json: expected" in cli("golden", "verify", "suite").refusal


def digest(folder):
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


def test_an_export_depends_on_its_seed_alone(cli):
    for folder, seed in [("a", 7), ("b", 8)]:
        assert cli("golden", "export", folder, "--seed", seed).status == 0
    assert digest("b") != digest("a") == "1031de903a925aad"
    assert cli("golden", "verify", "a").status == 0
    assert "already holds files" in cli("golden", "export", "a").refusal


def test_a_stored_case_of_format_1_opens(cli):
    assert cli("golden", "verify", Path(__file__).parent / "format-1").status == 0
