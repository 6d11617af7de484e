"""Telling a story's publishers apart."""

import re

from apps.core.hashing import keyed_number

_SITE = re.compile(r"(?:https?://)?((?:[\w-]+\.)+[a-z]{2,})(?:[:/?#]|$)")
_ENDING = re.compile(r"(?:\.(?:com?|org|net))?\.[a-z]+$")


def outlet_of(publisher: str | None, url: str) -> int | None:
    """From the publisher's name, or else the link. "The Daily Hodl" and www.dailyhodl.com are one."""
    name = (publisher or url).lower()
    if site := _SITE.match(name):
        name = _ENDING.sub("", site[1]).rpartition(".")[2]
    elif not publisher:
        return None
    name = re.sub(r"[\W_]", "", name).removeprefix("the")
    return keyed_number(f"outlet\0{name}") if name else None
