"""A table gives the same answer however it was saved, and whatever its size."""

import io
import random
import unicodedata
import zipfile

import pytest

from nbexact.assignment import large_columns, named_columns
from nbexact.assignment.words import read_words
from nbexact.cases.golden import ROOT

CLEAN = """sky,town,go
light rain,Nîmes,yes
light rain,Lyon,yes
dry,Nîmes,no
light rain,Nîmes,no
dry,Lyon,yes
"""
ROWS = [line.split(",") for line in CLEAN.splitlines()]
ASK = ["--target", "go", "--given", "sky=light rain,town=Nîmes"]
ANSWER = "no,3/5\nyes,2/5\n"  # 2/5 · 1/2 · 1 against 3/5 · 2/3 · 1/3.


def workbook(rows):
    cells = ("".join(f'<c t="inlineStr"><is><t>{c}</t></is></c>' for c in row) for row in rows)
    sheet = "".join(f"<row>{row}</row>" for row in cells)
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    parts = {
        "_rels/.rels": f'<Relationships><Relationship Id="a" Type="{kind}/officeDocument" '
        'Target="xl/workbook.xml"/></Relationships>',
        "xl/workbook.xml": f'<workbook xmlns:r="{kind}"><sheets><sheet name="s" r:id="a"/>'
        "</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": '<Relationships><Relationship Id="a" '
        f'Type="{kind}/worksheet" Target="worksheets/s.xml"/></Relationships>',
        "xl/worksheets/s.xml": f"<worksheet><sheetData>{sheet}</sheetData></worksheet>",
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return content.getvalue()


SAVED = {
    "clean": CLEAN,
    "decomposed accents": CLEAN[:30] + unicodedata.normalize("NFD", CLEAN[30:]),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "whole lines quoted": "".join(f'"{line}"\n' for line in CLEAN.splitlines()),
    "single quotes": CLEAN.replace("light rain", "'light rain'"),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "R's row names": "".join(
        " ".join(f'"{cell}"' for cell in ([n] if n else []) + row) + "\n"
        for n, row in enumerate(ROWS)
    ),
    "workbook": workbook([["A title"], *ROWS]),
    "ARFF": "% walks\n@relation w\n@attribute sky {'light rain', dry}\n"
    "@attribute town {Nîmes,Lyon}\n@attribute go {yes, no}\n@data\n{}\n{1 Lyon}\n"
    + "".join(CLEAN.replace("light rain", "'light rain'").splitlines(True)[3:]),
}


SAVED["ARFF with old line ends"] = SAVED["ARFF"].replace("\n", "\r")


@pytest.mark.parametrize("name", SAVED)
def test_a_table_however_it_is_saved(cli, write, name):
    assert cli("table", write("t", SAVED[name]), *ASK) == (0, ANSWER, "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "Total,5,5\n", "t:7: the row 'Total' looks like a total"),
        ("age,go\n20.5,a\n3,b\n", "say --gaussian age for measurements, or --categorical age"),
        ("age,go\n" + "".join(f"{n},a\n" for n in [*range(6), "NaN"]), "--gaussian age"),
        (CLEAN + "dry.,Lyon,no\n", "t:7: 'sky' has both 'dry' and 'dry.'"),
        (b"PK\x03\x04junk", "cannot be read as a workbook"),
    ],
)
def test_a_doubtful_table_is_refused_by_name(cli, write, text, message):
    assert message in cli("table", write("t", text), *ASK).refusal


def test_columns_by_number_measurements_and_unknowns(cli, write):
    write("t", "1,N/A,a\n3,p,a\n5,q,b\n7,p,b\n")
    ask = ["table", "t", "--target", "3", "--gaussian", "1", "--given", "1=4,2=p"]
    assert cli(*ask, "--no-header").out == "a,2/3\nb,1/3\n"
    assert cli(*ask, "--no-header", "--ignore", "2").refusal.startswith("--given: found '2'")
    write("q", "3\n")
    write("u", "1,a\n3,a\n5,b\n7,b\n")
    write("out", "a,0.8807970779778824\n")  # 1 / (1 + e^-2)
    check = [
        "check",
        "table",
        "u",
        "--no-header",
        "--target",
        "2",
        "--gaussian",
        "1",
        "--test",
        "q",
    ]
    assert cli(*check, "--output", "out").status == 0
    assert cli(*check, "--output", write("bad", "a,0.8807\n"), "--tolerance", "1e-6").status == 1


def test_an_id_column_gets_a_note(cli, write):
    write("t", "id,go\n" + "".join(f"r{n},{'ab'[n % 2]}\n" for n in range(6)))
    assert (
        "every row has its own 'id'" in cli("table", "t", "--target", "go", "--given", "id=r1").err
    )


def test_votes_files_may_be_arff_or_keep_their_parties(cli, write):
    rows = "democrat,y\ndemocrat,y\nrepublican,n\n"
    arff = (
        "@relation v\n@attribute c {democrat,republican}\n@attribute 'a' {'n','y'}\n@data\n" + rows
    )
    for train in arff, rows.encode("utf-16"), workbook([row.split(",") for row in rows.split()]):
        run = cli(
            "votes", write("a", train), write("b", "party,a\n" + rows), "--format", "fraction"
        )
        assert run.out == "democrat,6/7\ndemocrat,6/7\nrepublican,3/5\n"


def test_a_word_list_may_hold_a_word_with_and_without_quotes(tmp_path, write):
    assert read_words(tmp_path / write("a", "acting\n'acting'\n")) == ["acting", "'acting'"]
    assert read_words(tmp_path / write("b", "['acting', 'bad']")) == ["acting", "bad"]


def test_an_accent_is_one_letter_however_it_is_encoded(cli, write):
    file = write("a.toml", 'data.layout = "lines"\nmodel.kind = "multinomial"')
    write("t", unicodedata.normalize("NFD", "a café\nb tea\n"))
    assert cli("key", file, "t", write("q", "a café\n")).out == f"a,{2 / 3}\n"


def test_reviews_does_not_drop_a_third_class(cli, write, tmp_path):
    for path in (ROOT / "reviews/small-corpus").glob("*_set/*/*"):
        write("/".join(["data", *path.parts[-3:]]), path.read_bytes())
    write("data/training_set/neutral/1.txt", "fine")
    assert "neutral: a third class" in cli("reviews", "data").refusal


@pytest.mark.parametrize("seed", range(12))
def test_a_large_file_is_read_as_a_small_one_is(cli, write, monkeypatch, seed):
    draw, used = random.Random(seed), []
    odd = ["?", "", "-.5", "7.", "-0", "0012", "1e-2", "12345678901234567.891"][: 2 + seed]
    rows = [
        f"{draw.choice(['p', 'P', 'quite a long value', '?', 'qq'][seed % 2 * 2 :][1:])},"
        f"{draw.choice(odd) if draw.random() < 0.1 else round(draw.gauss(0, 50), seed % 5)},"
        f"{draw.choice('ab')}"
        for _ in range(150)
    ]
    rows[100] = {9: ",,", 10: "sky,km,go", 11: "p,x,a"}.get(seed, rows[100])
    write("t", ("\r\n" if seed % 3 else "\n").join(["A title", "sky,km,go", *rows, ""]))
    command = ["table", "t", "--target", "go", "--gaussian", "km", "--test", "t", "--format"]
    expected = cli(*command, "float"), cli(*command, "markdown")

    def watched(*arguments, split=large_columns.plain_columns):
        used.append(split(*arguments))
        return used[-1]

    monkeypatch.setattr(named_columns, "LARGE_BYTES", 1600)
    monkeypatch.setattr(large_columns, "_BLOCK_BYTES", 300)
    monkeypatch.setattr(large_columns, "plain_columns", watched)
    assert (cli(*command, "float"), cli(*command, "markdown")) == expected
    assert expected[0].status == (2 if seed == 11 else 0)
    assert any(used) == (seed not in (9, 10))


def test_a_heading_may_be_one_of_its_classes_but_a_row_of_data_is_no_header(cli, write):
    write("t", "x,y\np,y\nq,n\np,n\n")
    assert cli("table", "t", "--target", "y", "--given", "x=p").out == "n,1/2\ny,1/2\n"
    write("t", "p,y\nq,n\np,n\nq,y\n")
    assert "say --no-header" in cli("table", "t", "--target", "2", "--given", "p=q").refusal
