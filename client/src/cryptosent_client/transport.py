"""Requests: the key, waiting, paging, and turning failures into errors."""

import json
import logging
from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta, timezone
from time import sleep
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import requests

from cryptosent_client.errors import ApiError, NotAllowed, NotFound, RateLimited, Unreachable

logger = logging.getLogger("cryptosent_client")
_ERRORS = {401: NotAllowed, 403: NotAllowed, 404: NotFound, 429: RateLimited}


class Transport:
    def __init__(self, url: str, key: str, *, timeout: float, max_wait: float) -> None:
        if urlsplit(url).scheme not in ("http", "https"):
            raise ValueError("The URL must start with http:// or https://.")
        if not (key.isascii() and key.isprintable()):
            raise ValueError("The key holds characters that no key has.")
        self.url = url.rstrip("/").removesuffix("/api/v1")
        self._key, self._timeout, self.max_wait = key, timeout, max_wait
        self._session = requests.Session()
        # As a plain header, the key would be replaced by any login that ~/.netrc has for the host.
        self._session.auth = self._sign

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def close(self) -> None:
        self._session.close()

    def request(self, method: str, path: str, query: Mapping[str, Any] | None = None, body: Any = None) -> Any:
        return self._read(self.open(method, path, query, body))

    def open(
        self, method: str, path: str, query: Mapping[str, Any] | None = None, body: Any = None, *, stream: bool = False
    ) -> requests.Response:
        """A response of success. A 503 is waited out only for GET, since a write may have half happened."""
        params = {name: _parameter(value) for name, value in (query or {}).items() if value is not None}
        data = None if body is None else json.dumps(body, default=_plain, allow_nan=False)
        waited = 0
        while True:
            response = self._send(method, path, params, data, stream)
            asked = response.headers.get("Retry-After", "")
            pause = max(int(asked), 1) if asked.isdecimal() else 5
            busy = response.status_code == 429 or (response.status_code == 503 and method == "GET")
            if not busy or waited + pause > self.max_wait:
                return self._checked(response)
            logger.info("The server answered %s; waiting %s s.", response.status_code, pause)
            sleep(pause)
            waited += pause

    def pages(self, path: str, query: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
        while True:
            page = self.request("GET", path, query)
            yield page
            if not page.get("next"):
                return
            query = _query_of(page["next"])

    def files(self, path: str, query: Mapping[str, Any]) -> Iterator[bytes]:
        while True:
            response = self.open("GET", path, query)
            yield response.content
            if "next" not in response.links:
                return
            query = _query_of(response.links["next"]["url"])

    def _send(
        self, method: str, path: str, params: dict[str, str], data: str | None, stream: bool
    ) -> requests.Response:
        try:
            return self._session.request(
                method,
                f"{self.url}/api/v1/{path.lstrip('/')}",
                params=params,
                data=data,
                headers={"Content-Type": "application/json"} if data else None,
                timeout=self._timeout,
                stream=stream,
                allow_redirects=False,
            )
        except requests.Timeout as error:
            raise Unreachable(f"{self.url} did not answer within {self._timeout:g} s.") from error
        except requests.RequestException as error:
            raise Unreachable(f"Could not reach {self.url}. Is cryptosent running there? {error}") from error

    def _checked(self, response: requests.Response) -> requests.Response:
        if response.is_redirect:
            raise Unreachable(f"{self.url} redirects to {response.headers['Location']}. Give the client that address.")
        if response.ok:
            return response
        status, reply = response.status_code, _json(response)
        problem = reply if isinstance(reply, dict) and "title" in reply else {}
        fields = {error["field"]: error["message"] for error in problem.get("errors", ())}
        raise _ERRORS.get(status, ApiError)(status, problem.get("detail") or f"{self.url} gave no reason.", fields)

    def _read(self, response: requests.Response) -> Any:
        if response.status_code == 204:
            return None
        if not isinstance(reply := _json(response), dict):
            raise Unreachable(f"{self.url} did not answer as a cryptosent server does.")
        return reply


def _json(response: requests.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return None


def _query_of(link: str) -> dict[str, str]:
    """Only a link's query is used: behind a proxy its host may be wrong, and the key must go nowhere else."""
    return dict(parse_qsl(urlsplit(link).query))


def _parameter(value: Any) -> str:
    if isinstance(value, timedelta):
        value = datetime.now(timezone.utc) - abs(value)
    if pd.api.types.is_list_like(value):
        return ",".join(map(str, value))
    return value.isoformat() if isinstance(value, date) else str(value)


def _plain(value: Any) -> Any:
    """Times, and the scalars and arrays of NumPy and pandas, as JSON has them."""
    if isinstance(value, date):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")
