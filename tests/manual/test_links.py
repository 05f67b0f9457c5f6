"""Every link of the manual leads somewhere, and every page can be reached."""

import pytest
from support import manual


def targets(page):
    """Each relative link, as a file and an anchor."""
    parts = (link.partition("#") for link in manual.links(page) if "://" not in link)
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


@pytest.mark.parametrize("page", manual.PAGES, ids=manual.name_of)
def test_each_link_leads_to_a_file_and_its_heading(page):
    broken = [
        (file.name, anchor)
        for file, anchor in targets(page)
        if not file.exists() or (anchor and anchor not in manual.anchors(file))
    ]
    assert broken == []


def test_the_two_tables_of_contents_list_every_page():
    readme, *pages = manual.PAGES
    listed = {file for page in (readme, manual.DOCS / "reference/README.md") for file, _ in targets(page)}
    assert [page for page in pages if page not in listed] == []
