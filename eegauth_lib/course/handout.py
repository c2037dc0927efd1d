"""Executed notebooks as linked HTML pages, each of which works alone and offline.

nbconvert's own templates fetch MathJax and require.js from a CDN. Ours holds BokehJS, Panel and
the MathJax that Bokeh ships, so a page needs neither a network nor a running Python.
"""

import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

import nbformat
from bokeh.resources import Resources
from nbconvert import HTMLExporter
from nbformat.v4 import new_markdown_cell, new_notebook
from panel.io.resources import DIST_DIR
from pygments.formatters import HtmlFormatter

from .._utils.files import write_text
from .catalogue import GLOSSARY, course_notebooks, drop_dead_links, read_notebook, set_parameters

_LINK_TO_SOURCE = re.compile(r"\]\((\d\d-[\w-]+|glossary)\.(?:ipynb|md)\)")


def write_handout(folder: Path) -> Path:
    """Write pages for the glossary and the notebooks in `folder`. Returns the contents page."""
    present = [path for path in course_notebooks() if (folder / path.name).exists()]
    # By name, the title and the first paragraph. The copy of a failed run starts with its error.
    pages = {
        path.stem: read_notebook(path).cells[0].source.removeprefix("# ").split("\n\n")[:2]
        for path in present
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

    for name in pages:
        notebook = read_notebook(folder / f"{name}.ipynb")
        drop_dead_links(notebook, present)
        for cell in notebook.cells:
            cell.source = _LINK_TO_SOURCE.sub(r"](\1.html)", cell.source)
        write(notebook, name)
    shutil.copyfile(GLOSSARY, folder / GLOSSARY.name)  # for the notebooks' own links
    glossary = new_markdown_cell(GLOSSARY.read_text("utf-8"))
    write(new_notebook(cells=[glossary]), "glossary")
    return write(new_notebook(), "index")


def tidy_copy(executed: Path, parameters: Mapping[str, object], beside: Iterable[Path]) -> None:
    """Apply `set_parameters` and `drop_dead_links` to a file."""
    notebook = read_notebook(executed)
    set_parameters(notebook, parameters)
    drop_dead_links(notebook, beside)
    write_text(executed, nbformat.writes(notebook))
