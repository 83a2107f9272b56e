"""What the manual points to exists."""

import re

import pytest
from pages import PAGES, ROOT, text_of


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    def leads_somewhere(file, anchor):
        path = PAGES[page].parent / (file or page)
        return path.exists() and (not anchor or anchor in anchors(path.name))

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page))
    assert [link for link in links if not leads_somewhere(*link)] == []


@pytest.mark.parametrize("page", PAGES)
def test_paths_in_the_repository(page):
    paths = re.findall(r"(?<=[` ])(?:\w+/)+(?:\w+\.py)?(?=[` \n])", text_of(page))
    assert [path for path in paths if not any((root / path).exists() for root in (ROOT, ROOT / "src/radialis"))] == []


def test_the_readme_lists_each_page_and_the_gallery_each_example():
    assert [page for page in PAGES if page != "README.md" and f"{page})" not in text_of("README.md")] == []
    assert [path.name for path in ROOT.glob("examples/*.toml") if path.name not in text_of("gallery.md")] == []
