"""The class report, used in Chromium as a teaching assistant uses it."""

import shutil
import subprocess
import time
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest

from tests.grading.browser import chromium
from tests.grading.classes import marked, results, scores  # noqa: F401

NAME = '<img src=x onerror="document.title=1">'
WORDS = "</script><script>document.title=1</script><!--"
SOURCE = f"def f(x):  # {WORDS} 😀\n    return x + 1\n" + "".join(
    f"v{n} = {n}\n" for n in range(150)
)
SHOWN = "[...document.querySelectorAll('tbody tr:not([hidden]) button')].map(b => b.textContent)"
IS_CLOSED = "!find('dialog').open && !location.hash.includes('student=')"
LONG = "It needs Java. " * 30
ANSWERS = {
    NAME: f"9\n{WORDS}",
    "Ada": "100",
    "Chloé": "10",
    "Dev": f"review\n{LONG}",
    "Ed O'Brien": "100",
    "Søren": "review",
    "Łukasz": "100",
}
RUBRIC = '[manual]\n"Question 1" = 10\nessay = 20\n[late]\npercent_per_day = 10\n'


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with chromium(program, tmp_path_factory.mktemp("profile")) as page:
        yield page


@pytest.fixture
def page(browser, cli, write, tmp_path):
    for student, answer in ANSWERS.items():
        write(f"{student}/answer.txt", answer)
    write(f"{NAME}/{NAME}.py", SOURCE), write("Ada/mine.py", SOURCE), write("Ada/README", "Hello.")
    (
        write("Ada/my report.pdf", "%PDF"),
        write("Ada/data.bin", "\0"),
        write("Ada/big.py", "#" * 200_000),
    )
    cli("grade", "votes", *ANSWERS, "--out", "out", "--rubric", write("rubric.toml", RUBRIC))
    browser.resize(1200)
    browser.send("Page.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path / "down"))
    browser.open(tmp_path / "out/index.html")
    yield browser
    assert browser.seen("Runtime.exceptionThrown", "Log.entryAdded") == []
    requests = [own["request"]["url"] for own in browser.seen("Network.requestWillBeSent")]
    assert set(requests) == {(tmp_path / "out/index.html").as_uri()}
    assert browser.ask("[document.title, document.images.length]") == ["Class report: votes", 0]


def text(page, selector):
    return " ".join(page.ask(f"document.querySelector({selector!r}).textContent").split())


def use(page, selector, action="click"):
    page.ask(f"document.querySelector({selector!r}).{action}()")


def saved(page):
    for old in Path("down").glob("*"):
        old.unlink()
    use(page, ".save")
    deadline = time.monotonic() + 20
    while not (files := list(Path("down").glob("*.csv"))):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    command = f"nbexact regrade {Path('out').resolve()} --adjust ~/Downloads/{files[0].name}"
    assert text(page, ".pending code") == command
    return files[0]


def test_it_shows_review_in_full_then_scores_mistakes_and_cases(page):
    order = page.ask("[...document.querySelectorAll('section:not([hidden])')].map(own => own.id)")
    assert order == ["review", "scores", "mistakes", "similar", "cases", "students"]
    assert f"Dev {LONG}Install Java. Søren It needs Java." in text(page, ".waiting")
    assert page.ask("(list => list.scrollHeight <= list.clientHeight)(find('.waiting'))")
    bars = page.ask("[...document.querySelectorAll('.histogram b')].map(b => +b.textContent)")
    assert bars == [1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 3]
    assert text(page, ".heading b") == "2" and "Chloé" in text(page, ".names")
    assert text(page, ".rates b") == "60%"


def test_marks_and_prices_are_typed_survive_a_reload_and_are_applied(page, cli):
    use(page, "[data-column=price]", "focus")
    page.press(*"15", "Tab", *"=See me, please")
    use(page, "tbody button")
    page.press("m", "Tab")
    for student in range(len(ANSWERS)):
        page.press(str(student), "Enter")
    page.press("Tab")
    for _ in ANSWERS:
        page.press(*"7,5"), page.press("Enter", shift=True)
    page.press("Escape")
    page.until(IS_CLOSED)
    use(page, ".waiting button")
    page.press("m", *"60", "Enter", "Tab", "Tab", "Tab", "Tab", "Tab", "1", "Tab", *"50%", "Tab")
    page.press(*'Say "hi";', "Enter", *"then go")
    page.reload()
    assert text(page, "#who") == "Søren" and text(page, ".state") == "20 changes not yet applied"

    run = cli("regrade", "out", "--adjust", saved(page))
    assert "0 marked in this run" in run.err and "0 to review" in run.err
    totals = {NAME: 85 + 0, "Ada": 100 + 1, "Chloé": 85 + 2, "Dev": 60 + 3, "Ed O'Brien": 100 + 4}
    totals = {student: total + 7.5 for student, total in totals.items()}
    assert scores() == totals | {"Søren": 65, "Łukasz": 113.5}
    assert results()["Søren"]["comment"] == 'Say "hi";\nthen go'
    assert "=See me, please" in results()["Chloé"]["advice"]["laplace"]
    page.reload()
    assert page.ask("find('.pending').hidden") and "needs-review → 65" in text(page, "#feedback")

    before = scores()
    page.press("Escape")
    page.until(IS_CLOSED)
    page.press("/", *"dev", "Enter", "m", *"61")  # The next file holds the earlier marks too.
    cli("regrade", "out", "--adjust", saved(page))
    assert scores() == before | {"Dev": before["Dev"] + 1}


def test_a_mark_that_would_be_refused_cannot_be_saved_and_can_be_undone(page):
    use(page, "tbody button")
    page.press("m", *"101", "Enter")
    assert text(page, "#who") == NAME and page.ask("find('.save').disabled")
    assert "Expected a number from 0 to 100" in text(page, "#changes ul")
    use(page, "#changes button")
    assert page.ask("[find('.pending').hidden, find('#marks input').value]") == [True, ""]


def test_the_source_the_readme_and_the_write_up_are_there(page):
    page.press("/", *"ada", "Enter")
    assert "Hello." in text(page, "#source") and f"# {WORDS} 😀" == text(page, "#source .c")
    assert text(page, "#source .k") == "def" and text(page, "#source .n") == "1"
    assert "big.py 200 kB" in text(page, ".files") and "data.bin" in text(page, ".files")
    assert Path(unquote(urlparse(page.ask("find('.files a').href")).path)).read_text() == "%PDF"
    assert "No write-up" not in text(page, "#source")
    use(page, "#feedback [data-pair]")
    assert text(page, "#headline") == "100% shared code" and f"{NAME}.py" in text(page, "#feedback")
    assert page.ask("findAll('#feedback .shared').length == findAll('#source .shared').length")
    page.ask("history.go(-2)")
    page.until(IS_CLOSED)
    use(page, ".names button")
    assert "No write-up was handed in." in text(page, "#source") and WORDS in text(
        page, "#feedback"
    )


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("Ed", ["Ed O'Brien"]),
        ("lukasz", ["Łukasz"]),
        ("soren", ["Søren"]),
        ("SØREN", ["Søren"]),
        ("o\u2019brien", ["Ed O'Brien"]),
        ("laplace chloe", ["Chloé"]),
        ("java", ["Dev", "Søren"]),
    ],
)
def test_search_finds_names_ids_and_remarks(page, words, found):
    page.press("/", *words, "Enter")
    assert page.ask(SHOWN) == found and page.ask("find('dialog').open") == (len(found) == 1)


def test_the_table_gives_reasons_and_filters_and_sorts_by_score(page, cli, write):
    cli("regrade", "out", "--adjust", write("m.csv", "student,code,days late\nDev,40,2"))
    page.reload()
    assert "marked by hand · 2 days late" in text(page, "tr[data-index='3']")
    use(page, "[name=from]", "focus")
    page.press(*"10", "Tab", *"99")
    assert page.ask(SHOWN) == ["Chloé", "Dev"]
    use(page, "th:nth-child(3) button"), use(page, "th:nth-child(3) button")
    page.reload()
    assert page.ask(SHOWN) == ["Dev", "Chloé"]


def test_next_and_previous_follow_the_list_and_stay_put(page):
    place = "JSON.stringify(find('#next').getBoundingClientRect())"
    use(page, ".names button")
    first = page.ask(place)
    page.press("ArrowRight", "ArrowRight")
    assert (text(page, "#who"), text(page, "#position"), page.ask(place)) == (
        "Chloé",
        "2 of 2",
        first,
    )
    page.press("Escape")
    page.until("document.activeElement.textContent == 'Chloé'")
    use(page, ".waiting button"), use(page, "#next")
    assert (text(page, "#who"), page.ask(place)) == ("Søren", first)


def test_back_reload_and_a_click_outside_do_as_usual(page):
    page.press("/", *"laplace", "ArrowDown", "Enter", "ArrowRight")
    page.reload()
    assert text(page, "#who") == "Chloé"
    page.ask("history.back()")
    page.until(IS_CLOSED)
    assert page.ask(SHOWN) == [NAME, "Chloé"]
    page.ask("history.forward()")
    page.until("find('dialog').open")
    page.click(600, 400)
    assert page.ask("find('dialog').open")
    page.click(3, 3)
    page.until(IS_CLOSED)


def test_print_has_everything_once(page):
    def printed():
        if not shutil.which("pdftotext"):
            pytest.skip("pdftotext is not installed")
        return subprocess.check_output(["pdftotext", "-", "-"], input=page.pdf()).decode()

    whole = printed()
    assert whole.count("no write-up") == len(ANSWERS) - 1 and whole.count("Class report") == 1
    page.press("/", *"ada", "Enter")
    one = printed()
    assert [one.count(words) for words in ("Score: 100", "v0 = 0", "v149 = 149")] == [1, 1, 1]
    assert "Chloé" not in one and "shared code" not in one


def test_a_phone_shows_scores_and_wraps_no_worked_table(page):
    page.resize(390)
    assert page.ask("document.documentElement.scrollWidth") <= 390
    assert page.ask("find('tbody td b').getBoundingClientRect().right") <= 390
    labels = """findAll('.histogram span')
        .filter(own => own.checkVisibility({visibilityProperty: true}))
        .map(own => { const range = new Range(); range.selectNodeContents(own);
                      return range.getBoundingClientRect() })
        .flatMap(box => [box.left, box.right])"""
    assert page.ask(labels) == sorted(page.ask(labels))
    use(page, ".names button")
    assert page.ask("getComputedStyle(find('pre.table')).whiteSpace") == "pre"
    assert page.ask("find('#close').getBoundingClientRect().right") <= 390


def test_it_follows_the_dark_setting(page):
    def brightness(theme):
        page.theme(theme)
        return page.ask("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)")

    assert brightness("dark") < 50 and brightness("light") > 200


def test_the_blank_sheet_is_kept_once_it_is_filled_in(cli, write):
    write("ada/answer.txt", "50"), write("bo/answer.txt", "60"), write("rubric.toml", RUBRIC)
    cli("grade", "votes", "ada", "--out=out", "--rubric=rubric.toml")
    cli("grade", "votes", "bo", "--out=out")
    header, ada, bo = Path("out/marks.csv").read_text("utf-8-sig").splitlines()
    assert header.startswith("student,# name,code,Question 1,essay,") and bo.startswith("bo,,")
    write("out/marks.csv", "\n".join([header, ada.replace(",,,,", ",,,4,5", 1), "bo,,,1,2"]))
    assert "give it to --adjust" in cli("regrade", "out").err
    cli("regrade", "out", "--adjust=out/marks.csv")
    assert scores() == {"ada": 59, "bo": 63}
