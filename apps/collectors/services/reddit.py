"""Reddit's own API, for those who already hold a key."""

import time
from base64 import b64encode
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from apps.collectors.client import Client, json_of
from apps.collectors.credentials import credential, endpoint
from apps.collectors.errors import CollectorError
from apps.collectors.interface import Collector, Config, Cursor, Lookup, Page, Refresh, Settings
from apps.collectors.paging import Listing, newest_first
from apps.collectors.services import reddit_items
from apps.core.outbound import Rejected
from apps.core.redaction import keep_secret
from apps.documents.records import Span

CLIENT_ID, SECRET, USERNAME = (f"CRYPTOSENT_REDDIT_{name}" for name in ("CLIENT_ID", "CLIENT_SECRET", "USERNAME"))

# Tokens stay in memory: in the cursor they would reach the database and its backups.
_tokens: dict[str, tuple[str, float]] = {}


class RedditSettings(Settings):
    subreddit = reddit_items.SUBREDDIT
    listing = reddit_items.LISTING


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    path = f"/r/{config.subreddit}/{'new' if config.listing == 'posts' else 'comments'}"

    def fetch(after: str | None, wanted: Span) -> Listing:
        data = _get(client, path, {"limit": 100, **({"after": after} if after else {})})
        found = _read(data)
        # Listings end silently after about 1,000 items.
        return Listing(
            found.records, data["after"] if data["children"] else None, True, reddit_items.global_ids(found.deleted)
        )

    return newest_first(fetch, cursor, history=timedelta(days=1))


def look_up(config: Config, ids: Sequence[str], client: Client) -> Lookup:
    return _read(_get(client, "/api/info", {"id": ",".join(ids)}))


def _read(data: Any) -> Lookup:
    return reddit_items.read([child["data"] for child in data["children"]])


def _get(client: Client, path: str, query: dict[str, Any]) -> Any:
    url = endpoint("CRYPTOSENT_REDDIT_URL", "https://oauth.reddit.com") + path

    def ask(*, new_token: bool) -> Any:
        headers = _headers(f"bearer {_token(client, new=new_token)}")
        return client.get_json(url, {**query, "raw_json": 1}, headers=headers)["data"]

    try:
        return ask(new_token=False)
    except Rejected as error:
        if error.status != 401:
            raise
    return ask(new_token=True)


def _token(client: Client, *, new: bool) -> str:
    url = endpoint("CRYPTOSENT_REDDIT_LOGIN_URL", "https://www.reddit.com") + "/api/v1/access_token"
    token, expiry = _tokens.get(url, ("", 0.0))
    if new or expiry < time.time():
        basic = keep_secret(
            "reddit basic", b64encode(f"{credential(CLIENT_ID)}:{credential(SECRET)}".encode()).decode()
        )
        headers = {**_headers(f"Basic {basic}"), "Content-Type": "application/x-www-form-urlencoded"}
        reply = json_of(client.request("POST", url, headers=headers, content=b"grant_type=client_credentials"))
        if "access_token" not in reply:
            raise CollectorError(f"Reddit gave no token: {reply.get('error')}")
        token = keep_secret("reddit token", reply["access_token"])
        _tokens[url] = token, time.time() + reply.get("expires_in", 3600) - 60
    return token


def _headers(authorization: str) -> dict[str, str]:
    return {"Authorization": authorization, "User-Agent": f"server:cryptosent:0.1 (by /u/{credential(USERNAME)})"}


COLLECTOR = Collector(
    "Reddit API",
    "reddit",
    RedditSettings,
    collect,
    every=timedelta(minutes=2),
    pace_s=0.7,
    refresh=Refresh(look_up, ages=(timedelta(hours=2), timedelta(days=1)), batch=100),
    retention_days=reddit_items.RETENTION_DAYS,
    credentials=(CLIENT_ID, SECRET, USERNAME),
    terms="Reddit issues no new keys and closes this API in March 2027. Commercial use needs its approval.",
)
