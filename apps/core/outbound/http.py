"""HTTP over guarded connections. Proxy variables and cookies are ignored."""

import ssl
import threading
import zlib
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Self

import httpcore
import httpx
from django.conf import settings

from apps.core.outbound import guard
from apps.core.outbound.errors import Blocked, OutboundError, TimedOut, TooLarge

DEADLINE_S = 20.0
MAX_BYTES = 10_000_000
MAX_REDIRECTS = 5


def user_agent() -> str:
    contact = f"; {settings.CONTACT}" if settings.CONTACT else ""
    return f"cryptosent/0.1 (self-hosted crypto sentiment service{contact})"


def origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


@cache
def tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class _Backend(httpcore.NetworkBackend, threading.local):
    deadline: guard.Deadline  # of the request that this thread is making

    def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> httpcore.NetworkStream:
        return _TimedStream(guard.connect(host, port, self.deadline), self)


class _TimedStream(httpcore.NetworkStream):
    """Gives each read what is left of the request's time: a timeout per read would let a server drip for ever."""

    def __init__(self, stream: httpcore.NetworkStream, backend: _Backend) -> None:
        self.stream = stream
        self.backend = backend

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self.stream.read(max_bytes, self.backend.deadline.left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self.stream.write(buffer, self.backend.deadline.left())

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        self.stream = self.stream.start_tls(tls_context(), server_hostname, self.backend.deadline.left())
        return self

    def close(self) -> None:
        self.stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self.stream.get_extra_info(info)


class Session:
    """Keeps connections open between requests. Threads may share one.

    `site_headers` may hold secrets, so they go only to the origin of `site`, wherever a link or redirect leads.
    """

    def __init__(self, site: str = "", site_headers: Mapping[str, str] | None = None) -> None:
        self._site, self._site_headers = origin(httpx.URL(site)), site_headers or {}
        self._backend = _Backend()
        # The streams bring the real context, so that loading certificates waits until TLS is needed.
        unused = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._pool = httpcore.ConnectionPool(ssl_context=unused, network_backend=self._backend, keepalive_expiry=5)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._pool.close()

    def request(
        self,
        method: str,
        url: str,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
        deadline_s: float = DEADLINE_S,
        max_bytes: int = MAX_BYTES,
        read_body: bool = True,
    ) -> httpx.Response:
        """Return the reply, whatever its status, or raise OutboundError.

        `deadline_s` covers everything from DNS to the last byte of the last redirect, and `max_bytes` is counted after
        decompression. Only a GET without an Authorization header follows redirects.
        """
        self._backend.deadline = guard.Deadline(deadline_s)
        target = guard.check_url(url)
        if params:
            target = target.copy_merge_params(params)
        try:
            sent = httpx.Headers({"User-Agent": user_agent(), "Accept": "*/*", "Accept-Encoding": "gzip"})
            sent.update(headers or {})
        except UnicodeError:
            raise OutboundError("A request header holds characters that HTTP does not allow.") from None
        follow = method == "GET" and "Authorization" not in sent
        for _ in range(MAX_REDIRECTS + 1):
            request = httpx.Request(method, target, headers=sent, content=content)
            if origin(target) == self._site:
                request.headers.update(self._site_headers)
            response = self._send(request, max_bytes if read_body else None)
            if not (follow and response.has_redirect_location):
                return response
            try:
                target = guard.check_url(target.join(response.headers["Location"]))
            except (httpx.InvalidURL, ValueError):
                raise Blocked(f"{target.host} redirected to a malformed URL.") from None
        raise OutboundError(f"{target.host} redirected more than {MAX_REDIRECTS} times.")

    def _send(self, request: httpx.Request, max_bytes: int | None) -> httpx.Response:
        url = request.url
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        try:
            with self._pool.stream(
                request.method, target, headers=request.headers.raw, content=request.content
            ) as reply:
                headers = httpx.Headers(reply.headers)
                gzipped = headers.pop("Content-Encoding", "").lower() == "gzip"
                body = b"" if max_bytes is None else _read(reply.iter_stream(), gzipped, max_bytes, url.host)
        except (httpcore.TimeoutException, TimeoutError):
            raise TimedOut(f"{url.host} did not answer in time.") from None
        except httpcore.NetworkError as error:
            raise OutboundError(f"The connection to {url.host} failed: {error}") from None
        except httpcore.LocalProtocolError:
            # Its own message quotes the offending header.
            raise OutboundError("A request header holds characters that HTTP does not allow.") from None
        except (httpcore.RemoteProtocolError, zlib.error):
            raise OutboundError(f"{url.host} sent a broken or incomplete reply.") from None
        return httpx.Response(reply.status, headers=headers, content=body, request=request)


def _read(chunks: Iterable[bytes], gzipped: bool, max_bytes: int, host: str) -> bytes:
    body = bytearray()
    received = 0
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    for chunk in chunks:
        received += len(chunk)
        body += inflater.decompress(chunk, max_bytes + 1 - len(body)) if gzipped else chunk
        if max(received, len(body)) > max_bytes:
            raise TooLarge(f"The reply from {host} is larger than {max_bytes:,} bytes.")
    if gzipped and received and not inflater.eof:
        raise zlib.error("cut short")
    return bytes(body)


def get(url: str, **options: Any) -> httpx.Response:
    """One GET; takes the options of Session.request."""
    with Session() as session:
        return session.request("GET", url, **options)


def post(url: str, *, content: bytes, **options: Any) -> httpx.Response:
    """One POST. A redirect is returned, never followed. With `read_body=False` only status and headers are read."""
    with Session() as session:
        return session.request("POST", url, content=content, **options)
