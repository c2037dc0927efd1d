"""Drives a served page in Chromium."""

from contextlib import contextmanager
from urllib.parse import urlparse

import pandas as pd
from playwright.sync_api import expect

from .dashboard_driver import DRAWN, check_logs

expect.set_options(timeout=20_000)

#: The page position of a point, given in data units, of the plot with a CSS class.
POSITION = """([name, x, y]) => {
    const pane = Bokeh.documents.flatMap(d => [...d.all_models])
        .find(m => m.css_classes?.includes(name))
    const {frame, el} = Bokeh.index.find_one(pane), box = el.getBoundingClientRect()
    return [box.x + frame.x_scale.compute(x), box.y + frame.y_scale.compute(y)]
}"""
#: Whether the plot with a CSS class has a layer of a single point, at x.
MARKED = """([name, x]) => Bokeh.documents.flatMap(d => [...d.all_models])
    .findLast(m => m.css_classes?.includes(name))?.renderers
    .some(r => r.data_source.data.x?.length == 1 && Math.abs(r.data_source.data.x[0] - x) < 1e-6)"""


@contextmanager
def tab(browser, url, drawn=True, width=1280):
    """A page that must end without a console error, an outside request or a server's traceback."""
    faults = []

    def hear(line):
        # A notebook's kernel sends its widgets' tracebacks here, and not to the server's log.
        if line.type == "error" or "traceback" in line.text.lower():
            faults.append(line.text)

    with browser.new_page(viewport={"width": width, "height": 720}) as page:
        page.on("console", hear)
        page.on("pageerror", lambda error: faults.append(error))
        local = (urlparse(url).hostname, None)
        page.on("request", lambda r: urlparse(r.url).hostname in local or faults.append(r.url))
        try:
            page.goto(url)
            if drawn:
                page.locator("canvas").first.wait_for(timeout=60_000)
                page.wait_for_function(DRAWN)
            yield page
        finally:
            check_logs()
    assert not faults, faults


def type_number(page, name, value):
    """With real keys, over whatever the box holds."""
    box = page.locator(f".{name} input")
    box.click()
    box.press("ControlOrMeta+a")
    page.keyboard.type(str(value))


def set_number(page, name, value, key="Enter"):
    type_number(page, name, value)
    page.keyboard.press(key)


def cells(page, table, row):
    return page.locator(f".{table} tr", has_text=row).locator("td")


def downloaded(page, name):
    """The path of the file that an entry of a Save menu gives."""
    entry = page.locator(f".save-{name} button")
    with page.expect_download() as download:
        page.locator(".saves", has=entry).hover(position={"x": 75, "y": 10})
        entry.click()
    return download.value.path()


def saved(page, name):
    return pd.read_csv(downloaded(page, name))


def point_at(page, plot, x, y):
    """Once the plot stands still: cards that arrive late move it, and so does the page's scroll."""
    last = None
    for _ in range(40):
        page.locator(f".plot-{plot}").scroll_into_view_if_needed()
        page.evaluate("() => new Promise(done => setTimeout(done, 250))")
        if (position := page.evaluate(POSITION, [f"plot-{plot}", x, y])) == last:
            page.mouse.move(*position, steps=3)
            return position
        last = position
    raise TimeoutError(f"the plot {plot} never stood still")


def assert_tidy(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    tables = page.locator(".subgroups:visible, .password:visible, .delays:visible")
    assert tables.evaluate_all("all => all.every(t => t.scrollWidth <= t.clientWidth + 1)")
    parts = page.locator(".card:not(.sides > *):visible, .figures .figure, .sidebar")
    # In one call, so that a card which arrives meanwhile cannot move the others.
    boxes = parts.evaluate_all("all => all.map(part => part.getBoundingClientRect().toJSON())")
    for number, a in enumerate(boxes):
        for b in boxes[:number]:
            assert any(
                a[start] + a[size] <= b[start] + 1 or b[start] + b[size] <= a[start] + 1
                for start, size in (("x", "width"), ("y", "height"))
            )
