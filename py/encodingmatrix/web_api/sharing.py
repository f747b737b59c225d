"""The view model of the share dialog."""

from typing import TypedDict

from ..limits import InputError
from ..links import MAX_EXCERPT_LINK_LENGTH, Link, make_excerpt_link, make_link
from ..reporting.report import Report


class LinkView(TypedDict):
    url: str
    title: str
    description: str


class LinksView(TypedDict):
    links: list[LinkView]
    note: str


def build_link_view(url: str, title: str, description: str) -> LinkView:
    return {"url": url, "title": title, "description": f"{description} {len(url):,} characters."}


def build_report_links(base_url: str, link: Link, report: Report) -> LinksView:
    """Build the full share link, and an excerpt link if the full one is long or cannot be created."""
    links, notes = [], []
    try:
        title = "Full link" if link.excerpt_of is None else "Link to the excerpt"
        description = "It contains the file itself, with your settings, so anyone who has the link can read the file."
        links.append(build_link_view(make_link(base_url, link), title, description))
    except InputError as error:
        notes.append(str(error))
    if not links or len(links[0]["url"]) > MAX_EXCERPT_LINK_LENGTH:
        if excerpt_url := make_excerpt_link(base_url, link, report):
            description = "It contains only a part of the file, which gives the same verdict, guess and findings."
            links.append(build_link_view(excerpt_url, "Excerpt link for a chat", description))
        else:
            notes.append("No excerpt that is short enough for a chat gives the same result, so none is offered.")
    return {"links": links, "note": " ".join(notes)}
