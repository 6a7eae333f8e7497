"""Writes the tutorial as a notebook, and runs it so that it shows its outputs: make notebook."""

import re
import tempfile
from pathlib import Path

TUTORIAL = Path(__file__).with_name("tutorial.md")
INSTALL = """\
import importlib.util
import subprocess
import sys

# A clone of the project, or its git URL. This notebook is in the clone's docs folder.
PROJECT = ".."
if not importlib.util.find_spec("blackjack_env") or not importlib.util.find_spec("sb3_contrib"):
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", PROJECT], check=True)
    importlib.invalidate_caches()"""


def cells() -> list[tuple[str, str]]:
    """Each one's kind and source. The outputs that the page shows are left to the run."""
    example = r"```python\n([^`]*)\n```(?:\n\n```(?:text|console)\n[^`]*```)?"
    parts = re.split(example, TUTORIAL.read_text("utf-8"))
    found = [(("markdown", "code")[at % 2], part.strip()) for at, part in enumerate(parts)]
    introduction, heading, rest = found[0][1].partition("\n\n## ")
    opening = [("markdown", introduction), ("code", INSTALL), ("markdown", heading[2:] + rest)]
    return opening + found[1:]


if __name__ == "__main__":
    import nbclient
    import nbformat
    from nbformat import v4

    makers = {"markdown": v4.new_markdown_cell, "code": v4.new_code_cell}
    notebook = v4.new_notebook(
        cells=[makers[kind](source, id=str(at)) for at, (kind, source) in enumerate(cells())],
        metadata={"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    )
    with tempfile.TemporaryDirectory() as empty:
        nbclient.execute(notebook, cwd=empty, record_timing=False, coalesce_streams=True)
    nbformat.write(notebook, TUTORIAL.with_suffix(".ipynb"))
