"""Following the server's events."""

import json
from collections.abc import Iterator, Mapping
from time import monotonic, sleep
from typing import Any, NamedTuple

import requests

from cryptosent_client.errors import ApiError, Unreachable
from cryptosent_client.transport import Transport


class Event(NamedTuple):
    id: str
    """Pass it as `after` to carry on from here."""
    type: str
    data: dict[str, Any]


def newest_id(http: Transport, query: Mapping[str, Any]) -> str:
    with http.open("GET", "stream", {**query, "follow": False}, stream=True) as response:
        return next(_frames(response))["id"]


def follow(http: Transport, query: Mapping[str, Any], after: str) -> Iterator[Event]:
    heard_at = monotonic()
    while True:
        try:
            with http.open("GET", "stream", {**query, "after": after}, stream=True) as response:
                for fields in _frames(response):
                    after, heard_at = fields.get("id", after), monotonic()
                    if "id" in fields and "data" in fields:
                        yield Event(fields["id"], fields["event"], json.loads(fields["data"]))
        except (Unreachable, requests.RequestException, ApiError) as error:
            # A proxy answers 502 or 504 while the server restarts.
            is_final = isinstance(error, ApiError) and error.status < 500
            if is_final or monotonic() - heard_at > http.max_wait:
                raise
        sleep(1)


def _frames(response: requests.Response) -> Iterator[dict[str, str]]:
    """Only whole ones: a frame that a broken connection cut off is sent again."""
    pending = b""
    for chunk in response.iter_content(None):
        *whole, pending = (pending + chunk).split(b"\n\n")
        for frame in whole:
            yield dict(line.split(": ", 1) for line in frame.decode().split("\n"))
