import shutil

import pytest

from tests.grading.browser import chromium
from tests.grading.classes import marked  # noqa: F401

NAME = '<img src=x onerror="document.title=1">'
WORDS = "</script><script>document.title=1</script><!--"
SHOWN = "[...document.querySelectorAll('tbody tr:not([hidden]) button')].map(b => b.textContent)"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with chromium(program, tmp_path_factory.mktemp("profile")) as page:
        yield page


@pytest.fixture
def page(browser, cli, write, tmp_path):
    answers = {NAME: f"9\n{WORDS}", "Ada": "100", "Chloé": "10", "Dev": "review"}
    for student, answer in answers.items():
        write(f"{student}/answer.txt", answer)
    cli("grade", "votes", *answers, "--out", "out")
    browser.open(tmp_path / "out/index.html")
    yield browser
    assert browser.seen("Runtime.exceptionThrown", "Log.entryAdded") == []
    assert len(browser.seen("Network.requestWillBeSent")) == 1


def text(page, selector):
    return page.ask(f"document.querySelector({selector!r}).textContent").split()


def test_it_shows_review_then_scores_mistakes_and_cases(page):
    order = page.ask("[...document.querySelectorAll('section')].map(section => section.id)")
    assert order == ["review", "scores", "mistakes", "cases", "students"]
    assert text(page, ".waiting button") == ["Dev"]
    bars = page.ask("[...document.querySelectorAll('.histogram b')].map(b => +b.textContent)")
    assert bars == [1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1]
    assert text(page, "summary b") == ["2"] and "Chloé" in text(page, ".names")
    assert text(page, ".rates b") == ["33%"]


def test_search_and_feedback_need_only_the_keyboard(page):
    page.press("/", *"laplace")
    assert page.ask(SHOWN) == [NAME, "Chloé"]
    page.press("ArrowDown", "Enter")
    assert " ".join(text(page, "#who")) == NAME and WORDS in " ".join(text(page, "#feedback"))
    assert page.ask("[document.title, document.images.length]") == ["Class report: votes", 0]
    page.press("ArrowRight")
    assert text(page, "#headline") == ["Score:", "10", "/", "100"]
    page.press("Escape")
    assert page.ask("document.activeElement.textContent") == NAME
    page.press("/", *" chloe")
    assert page.ask(SHOWN) == ["Chloé"]


def test_scores_sort_as_numbers_and_rows_keep_their_feedback(page):
    page.press("/", "Tab", "Tab", "Tab", "Enter")
    assert page.ask(SHOWN) == ["Dev", NAME, "Chloé", "Ada"]
    page.press("Enter")
    assert page.ask(SHOWN) == ["Ada", "Chloé", NAME, "Dev"]
    page.press("Tab", "Tab", "Tab", "Enter")
    assert text(page, "#who") + text(page, "#headline") == ["Ada", "Score:", "100", "/", "100"]


def test_it_follows_the_dark_setting(page):
    def brightness(theme):
        page.theme(theme)
        return page.ask("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)")

    assert brightness("dark") < 50 and brightness("light") > 200
