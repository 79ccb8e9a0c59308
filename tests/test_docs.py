# SPDX-License-Identifier: GPL-3.0-or-later
"""Each page's `sh` and `python` blocks run in order, in a scratch folder."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)

# One process for a page, so that a Python block can use the names of those before it.
RUNNER = """
import subprocess, sys, textwrap
names = {"__name__": "__main__"}
for language, code in zip(sys.argv[1::2], map(textwrap.dedent, sys.argv[2::2])):
    if language == "python":
        exec(code, names)
    else:
        subprocess.run(["bash", "-e", "-c", code], check=True)
"""


def examples(page):
    blocks = FENCED.findall(page.read_text())
    return [part for _, kind, code in blocks if kind in ("sh", "python") for part in (kind, code)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, command, tmp_path):
    tools, scratch = tmp_path / "bin", tmp_path / "scratch"
    tools.mkdir()
    scratch.mkdir()
    for name, start in (("sparseais", command), ("python", [sys.executable])):
        (tools / name).write_text(f'#!/bin/sh\nexec {shlex.join(start)} "$@"\n')
        (tools / name).chmod(0o755)
    done = subprocess.run(
        [sys.executable, "-c", RUNNER, *examples(page)],
        cwd=scratch,
        env=os.environ | {"PATH": f"{tools}:{os.environ['PATH']}", "TMPDIR": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
