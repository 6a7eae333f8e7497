"""Sphinx's settings. The site is the README and the pages that its tables list, in that order."""

import re
from importlib.metadata import version as version_of
from typing import Any

from sphinx.ext.napoleon import GoogleDocstring

project = html_title = "blackjack-env"
release = version_of(project)
extensions = ["myst_parser", "sphinx.ext.autodoc"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "docs/*.rst", "tests/*/README.md"]
myst_heading_anchors = 3
smartquotes = False  # or a flag's two hyphens become a dash

default_role = "literal"
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
python_maximum_signature_line_length = 80
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = html_css_files = ["site.css"]
html_show_copyright = html_copy_source = False


def _add_contents(_app: Any, name: str, source: list[str]) -> None:
    """Here, so that the pages stay plain Markdown."""
    if name == root_doc:
        for readers, rows in re.findall(
            r"^\| (For \w[\w ]*) \| \|\n((?:\|.*\n)+)", source[0], re.M
        ):
            pages = re.findall(r"^\| \[(.+?)\]\((.+?)\)", rows, re.M)
            entries = "".join(f"{title} <{path}>\n" for title, path in pages)
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {readers}\n{entries}```\n"
    elif name.startswith("tests/"):
        source[0] = "---\norphan: true\n---\n" + source[0]


def _read_sections(_app: Any, kind: str, *rest: Any) -> None:
    """Only where there are arguments: in an attribute's sentence, a colon would pass for a type."""
    if kind in ("class", "function", "method"):
        lines = rest[-1]
        lines[:] = GoogleDocstring(lines).lines()


def _shorten_types(*arguments: Any) -> tuple[str | None, ...]:
    """NumPy's aliases come spelt out."""
    spelt_out = r"\S*_Buffer \|.*?complex \| bytes \| str\]"
    return tuple(text and re.sub(spelt_out, "ArrayLike", text) for text in arguments[-2:])


def setup(app: Any) -> None:
    app.connect("source-read", _add_contents)
    app.connect("autodoc-process-docstring", _read_sections)
    app.connect("autodoc-process-signature", _shorten_types)
