"""Executed notebooks as linked HTML pages, each of which works alone and offline.

nbconvert's own templates fetch MathJax and require.js from a CDN. Ours holds BokehJS, Panel and
the MathJax that Bokeh ships, so a page needs neither a network nor a running Python.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import nbformat
from bokeh.resources import Resources
from nbconvert import HTMLExporter
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook
from panel.io.resources import DIST_DIR
from pygments.formatters import HtmlFormatter

from .._utils.files import write_text
from .catalogue import course_notebooks
from .execute import read_notebook
from .parameters import set_parameters

TEMPLATES = Path(__file__).parent / "templates"
CONTENTS = "index.html"
_LINK_TO_NOTEBOOK = re.compile(r"\[([^\]]+)\]\((\d\d-[\w-]+)\.ipynb\)")


class Page(NamedTuple):
    name: str
    title: str
    lead: str  # the notebook's first paragraph


def write_handout(folder: Path) -> Path:
    """Write a page for each of the course's notebooks in `folder`. Returns the contents page."""
    pages = [_page(path) for path in course_notebooks() if (folder / path.name).exists()]
    exporter = HTMLExporter(
        template_file="handout.html.j2",
        extra_template_paths=[str(TEMPLATES)],
        exclude_anchor_links=True,
    )
    shared = {"pages": pages, "code_css": HtmlFormatter().get_style_defs(".highlight")}
    scripts = _scripts()
    for page in pages:
        notebook = read_notebook(folder / f"{page.name}.ipynb")
        _link_pages(notebook, {page.name for page in pages})
        html, _ = exporter.from_notebook_node(
            notebook, {**shared, "page": page, "scripts": scripts}
        )
        (folder / f"{page.name}.html").write_text(html, encoding="utf-8")
    html, _ = exporter.from_notebook_node(_contents(pages), shared)
    (folder / CONTENTS).write_text(html, encoding="utf-8")
    return folder / CONTENTS


def tidy_parameters(executed: Path, parameters: Mapping[str, object]) -> None:
    notebook = read_notebook(executed)
    set_parameters(notebook, parameters)
    write_text(executed, nbformat.writes(notebook))


def _page(original: Path) -> Page:
    title, lead, *_ = read_notebook(original).cells[0].source.split("\n\n")
    return Page(original.stem, title.removeprefix("# "), lead)


def _link_pages(notebook: NotebookNode, names: set[str]) -> None:
    """Point links between notebooks at their pages, or unlink them where there is no page."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _LINK_TO_NOTEBOOK.sub(
                lambda link: f"[{link[1]}]({link[2]}.html)" if link[2] in names else link[1],
                cell.source,
            )


def _contents(pages: list[Page]) -> NotebookNode:
    entries = [
        f"### [{page.title}]({page.name}.html)\n\n{page.lead} "
        f"<a href='{page.name}.ipynb' download>(notebook)</a>"
        for page in pages
    ]
    title = "# Can EEG verify who you are?\n\nA course in building and doubting authenticators."
    return new_notebook(cells=[new_markdown_cell(text) for text in [title, *entries]])


def _scripts() -> list[str]:
    components = ["bokeh", "bokeh-widgets", "bokeh-tables", "bokeh-mathjax"]
    bokeh = Resources(mode="inline", components=components).js_raw  # type: ignore[arg-type]
    return [*bokeh, (DIST_DIR / "panel.min.js").read_text(encoding="utf-8")]
