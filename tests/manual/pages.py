"""The manual's pages, and the code on them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, language):
    return [code for own, code in re.findall(r"^```(\w*)\n(.*?)^```", text_of(page), re.S | re.M) if own == language]


def commands(page):
    """The arguments of each radialis command."""
    lines = re.findall(r"^(?:uv run (?:--extra \w+ )?)?radialis (.*)", "".join(blocks(page, "")), re.M)
    return [shlex.split(line, comments=True) for line in lines]
