"""Executed notebooks as linked HTML pages, each of which works alone and offline.

nbconvert's own templates fetch MathJax and require.js from a CDN. Ours holds BokehJS, Panel and
the MathJax that Bokeh ships, so a page needs neither a network nor a running Python.
"""

import re
from collections.abc import Mapping
from pathlib import Path

import nbformat
from bokeh.resources import Resources
from nbconvert import HTMLExporter
from nbformat.v4 import new_notebook
from panel.io.resources import DIST_DIR
from pygments.formatters import HtmlFormatter

from .._utils.files import write_text
from .catalogue import course_notebooks, read_notebook, set_parameters

_LINK_TO_NOTEBOOK = re.compile(r"\[([^\]]+)\]\((\d\d-[\w-]+)\.ipynb\)")


def write_handout(folder: Path) -> Path:
    """Write a page for each of the course's notebooks in `folder`. Returns the contents page."""
    # By name, the title and the first paragraph. The copy of a failed run starts with its error.
    pages = {
        path.stem: read_notebook(path).cells[0].source.removeprefix("# ").split("\n\n")[:2]
        for path in course_notebooks()
        if (folder / path.name).exists()
    }
    exporter = HTMLExporter(
        template_file="handout.html.j2",
        extra_template_paths=[str(Path(__file__).with_name("templates"))],
        exclude_anchor_links=True,
    )
    components = ["bokeh", "bokeh-widgets", "bokeh-tables", "bokeh-mathjax"]
    scripts = Resources("inline", components=components).js_raw  # type: ignore[arg-type]
    scripts.append((DIST_DIR / "panel.min.js").read_text("utf-8"))
    shared = {
        "pages": pages,
        "scripts": scripts,
        "code_css": HtmlFormatter().get_style_defs(".highlight"),
    }

    def write(notebook: nbformat.NotebookNode, name: str) -> Path:
        html, _ = exporter.from_notebook_node(notebook, shared | {"page": name})
        path = folder / f"{name}.html"
        path.write_text(html, "utf-8")
        return path

    def link_to_page(link: re.Match) -> str:
        text, name = link.groups()
        return f"[{text}]({name}.html)" if name in pages else text

    for name in pages:
        notebook = read_notebook(folder / f"{name}.ipynb")
        for cell in notebook.cells:
            cell.source = _LINK_TO_NOTEBOOK.sub(link_to_page, cell.source)
        write(notebook, name)
    return write(new_notebook(), "index")


def tidy_parameters(executed: Path, parameters: Mapping[str, object]) -> None:
    """Apply `set_parameters` to a file."""
    notebook = read_notebook(executed)
    set_parameters(notebook, parameters)
    write_text(executed, nbformat.writes(notebook))
