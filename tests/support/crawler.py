"""Finding every request that the pages can make, by following their links, forms and panels."""

import re
from collections import deque
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser

_OUT_OF_BOUNDS = re.compile(r"/static/|/api/|/graphql|.*/logout/")
_CHOOSING = {"action", "range", "show"}
"""Each value of these fields is tried."""
_FILLINGS = {"start": "2024-01-01", "end": "2024-01-20", "url": "https://site.example", "sentence": "Bitcoin soars"}


class Request(NamedTuple):
    method: str
    address: str
    fields: dict[str, str]
    changes: bool = False
    """It submits a form that may change something."""

    def __str__(self):
        return f"{self.method} {self.address} {urlencode(self.fields)[:200]}".strip()

    def page(self):
        """Equal for two requests that differ only in their fields, or in which row or coin they are about."""
        address = re.sub(r"\d+|(?<=/coins/)(?!MARKET)\w+|(?<=/jobstate/)\w+|\?.*", "*", self.address)
        return self.method, address, self.fields.get("collector") if address.endswith("/add/") else None

    def traits(self):
        fields = {(re.sub(r"\d+|:.*", "", name), value * (name in _CHOOSING)) for name, value in self.fields.items()}
        return {(self.page(), field) for field in fields or [None]}


def crawl(send, starts=("/", "/admin/")):
    """Each request for a new page or with a new field, and its reply. One that may change something is not sent."""
    waiting, seen = deque(map(_link, starts)), set()
    while waiting:
        request = waiting.popleft()
        if request.traits() <= seen or _OUT_OF_BOUNDS.match(request.address):
            continue
        seen |= request.traits()
        reply = None if request.changes else send(request)
        yield request, reply
        if reply is not None and "Location" in reply.headers:
            waiting.append(_link(urljoin(request.address, reply.headers["Location"])))
        elif reply is not None and "html" in reply.headers["Content-Type"]:
            found = _requests(request.address, LexborHTMLParser(reply.text))
            waiting.extend(one for one in found if one.address.startswith("/"))


def _link(address):
    parts = urlsplit(address)
    fields = dict(parse_qsl(parts.query, keep_blank_values=True))
    fields.pop("_changelist_filters", None)
    return Request("GET", parts._replace(query="", fragment="").geturl(), fields)


def _requests(here, page):
    for node in page.css("a[href], [data-load]"):
        yield _link(urljoin(here, node.attributes.get("href") or node.attributes.get("data-load")))
    for form in page.css("form"):
        yield from _submissions(here, page, form)
    for node in page.css("[data-panel]"):
        values, names = _values(page), (node.attributes.get("data-send") or "").split()
        fields = {name: values.get(name) or _FILLINGS.get(name, "") for name in names}
        yield Request("POST", node.attributes["data-panel"], fields)
    yield from _scripted(here, page)


def _submissions(here, page, form):
    address, fields = urljoin(here, form.attributes.get("action") or ""), _values(form)
    if (form.attributes.get("method") or "").lower() != "post":
        yield _link(address)._replace(fields=fields | {"q": "bitcoin"} if "q" in fields else fields)
        return
    buttons = form.css("button[name], [type=submit][name]") + page.css(f'button[name][form="{form.id}"]')
    choices = [{node.attributes["name"]: node.attributes.get("value") or ""} for node in buttons]
    choices += [{"action": option.attributes["value"]} for option in form.css("[name=action] option")]
    # Two save as "_continue" does, and the third asks a source's server for a reply.
    skipped = {"_save", "_addanother", "_test"}
    for choice in [{}, *(choice for choice in choices if not skipped & choice.keys())]:
        yield Request("POST", address, fields | choice, changes=True)


def _values(parent):
    """What a browser would send, with required fields filled in and the first row of a list ticked."""
    values = {}
    for node in parent.css("input[name], textarea[name], select[name]"):
        attributes, name = node.attributes, node.attributes["name"]
        kind = attributes.get("type")
        if kind in ("submit", "file") or name == "csrfmiddlewaretoken" or "__prefix__" in name:
            continue
        if kind in ("checkbox", "radio") and "checked" not in attributes and name not in ("_selected_action", "chosen"):
            continue
        if node.tag == "select":
            options = node.css('option:not([value=""])' if "required" in attributes else "option")
            node = next((one for one in options if "selected" in one.attributes), options[0] if options else node)
        value = node.attributes.get("value", "on" if kind == "checkbox" else node.text()) or ""
        if "required" in attributes and not value.strip():
            value = _FILLINGS.get(name, "1" if kind == "number" else "sample")
        values.setdefault(name, value)
    return values


def _scripted(here, page):
    """The requests that only a page's script knows how to make."""
    if here.endswith("/workbench/"):
        week = page.css_first("[data-week]")
        yield Request("GET", f"{here}status", {})
        yield Request("GET", f"{here}history", {"coin": "BTC"})
        if week:
            yield Request("GET", f"{here}week", {"coin": "MARKET", "start": week.attributes["data-week"]})
        yield Request("GET", f"{here}examples", {"term": "hack"})
        yield Request("GET", f"{here}complete", {"typed": "ha"})
        yield Request("POST", f"{here}score", {"text": "Bitcoin exchange hacked"})
        yield Request("POST", f"{here}file", {"typed": "hack", "side": "positive"}, changes=True)
        yield Request("POST", f"{here}file", {"filings": '{"hack": "positive"}'}, changes=True)
        yield Request("POST", f"{here}restore", {"number": "1"}, changes=True)
        yield Request("POST", f"{here}publish", {"note": ""}, changes=True)
    if here.endswith("/teaching/queue/"):
        yield Request("POST", here, {"document_id": "1", "start": "0", "end": "7", "level": "1"}, changes=True)
