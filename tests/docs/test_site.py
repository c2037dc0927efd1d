"""The built manual, opened from its folder in a browser that has no network."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
#: The heading rows of the tables that are wider than the text.
TOO_WIDE = """() => [...document.querySelectorAll("article table")]
    .filter(table => table.scrollWidth > table.closest("article").offsetWidth + 1)
    .map(table => table.rows[0].innerText)"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "Zoë's site"
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", folder]
    build = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert build.returncode == 0, build.stderr
    return folder


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 800}, offline=True)
    page.set_default_timeout(90_000)
    problems = []
    page.on("requestfailed", lambda r: "ABORTED" in r.failure or problems.append(r.url))
    page.on("request", lambda r: r.url.startswith("http") and problems.append(r.url))
    page.on("pageerror", lambda error: problems.append(str(error)))
    yield page
    page.close()
    assert problems == []


def test_every_table_fits_its_page(page, site):
    too_wide = {}
    for path in sorted(site.rglob("*.html")):
        if "<table" in path.read_text("utf-8"):
            page.goto(path.as_uri())
            too_wide[path.relative_to(site).as_posix()] = page.evaluate(TOO_WIDE)
    assert {"results.html", "glossary.html"} < set(too_wide)
    assert {name: tables for name, tables in too_wide.items() if tables} == {}


def test_on_a_phone_a_wide_table_scrolls_and_the_page_does_not(page, site):
    page.set_viewport_size({"width": 400, "height": 800})
    page.goto((site / "results.html").as_uri())
    assert page.evaluate(TOO_WIDE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    box = page.locator(".md-typeset__scrollwrap").first
    assert box.evaluate("box => { box.scrollLeft = 50; return box.scrollLeft }") == 50


@pytest.mark.parametrize(
    ("start", "word", "target"),
    [
        ("index.html", "run_study", "reference/studies.html"),
        ("reference/plots.html", "quadrature", "glossary.html"),
    ],
)
def test_search_is_in_view_and_leads_to_the_word(page, site, start, word, target):
    page.goto((site / start).as_uri())
    box = page.get_by_role("textbox", name="Search")
    expect(box).to_be_in_viewport(ratio=1)
    box.click()
    box.press_sequentially(word)
    results = page.locator(f".md-search-result__link[href*='/{target}']")
    results.filter(has=page.locator("mark", has_text=word)).first.click()
    page.wait_for_url(re.compile(target))
    assert word in page.locator("article").inner_text().lower()


def test_the_navigation_and_the_teaching_guide_lead_to_the_handout_s_place(page, site):
    page.goto((site / "teaching.html").as_uri())
    for part in "nav.md-nav--primary", "article":
        links = page.locator(f"{part} a").evaluate_all("links => links.map(link => link.href)")
        assert any(link.endswith("site/course/index.html") for link in links)
