"""Finished replies: their ETags, their compression, and a cache that a revision ends."""

import gzip
import re
import threading
from collections.abc import Hashable
from functools import cached_property

from cachetools import LRUCache
from django.http import HttpRequest, HttpResponse, HttpResponseNotModified
from xxhash import xxh3_128_hexdigest

from apps.core import clock, sql
from apps.markets import data_version
from apps.sentiment.storage.batches import VISIBLE_BATCH

_CACHE_BYTES = 12_000_000
_LARGEST_CACHED = 3_000_000
_SMALLEST_COMPRESSED = 1_000
_LONGEST_CACHED_REQUEST = 10_000
_GZIP = re.compile(r"\bgzip\b(?! *; *q=0(?![.0]*[1-9]))", re.IGNORECASE)  # q=0 refuses it


class Reply:
    def __init__(self, response: HttpResponse) -> None:
        self.content = response.content
        self.headers = {
            **response.headers,
            "ETag": f'W/"{xxh3_128_hexdigest(self.content)}"',
            "Cache-Control": "private, no-cache",
            "Vary": "Accept-Encoding, Authorization",
        }
        self.headers.pop("Content-Length", None)

    @cached_property
    def compressed(self) -> bytes:
        return gzip.compress(self.content, compresslevel=1, mtime=0)

    def answer(self, request: HttpRequest) -> HttpResponse:
        held = request.META.get("HTTP_IF_NONE_MATCH", "")
        if request.method in ("GET", "HEAD") and (held == "*" or self.headers["ETag"][2:] in held):
            return HttpResponseNotModified(
                headers={name: self.headers[name] for name in ("ETag", "Cache-Control", "Vary")}
            )
        if len(self.content) >= _SMALLEST_COMPRESSED and _GZIP.search(request.META.get("HTTP_ACCEPT_ENCODING", "")):
            response = HttpResponse(self.compressed, headers={**self.headers, "Content-Encoding": "gzip"})
        else:
            response = HttpResponse(self.content, headers=self.headers)
        response["Content-Length"] = len(response.content)
        return response


_lock = threading.Lock()
_cache: LRUCache[Hashable, Reply] = LRUCache(_CACHE_BYTES, lambda reply: len(reply.content) + _LONGEST_CACHED_REQUEST)


def cache_key(request: HttpRequest) -> Hashable | None:
    """The request with the state of the series and prices. The minute is there for relative times and open buckets."""
    query = request.META.get("QUERY_STRING", "")
    if len(query) + len(request.body) > _LONGEST_CACHED_REQUEST:
        return None
    now = clock.milliseconds(clock.now())
    state = sql.rows(f"SELECT ({VISIBLE_BATCH}), ({data_version.QUERY})", [now])
    return (
        request.method,
        request.scheme,
        request.META.get("HTTP_HOST"),
        request.path_info,
        query,
        request.body,
        *state,
        now // 60_000,
    )


def cached(key: Hashable) -> Reply | None:
    with _lock:
        return _cache.get(key)


def keep(key: Hashable, reply: Reply) -> None:
    if len(reply.content) <= _LARGEST_CACHED:
        with _lock:
            _cache[key] = reply


def forget() -> None:
    with _lock:
        _cache.clear()
