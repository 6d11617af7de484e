"""A WordPress site's own API, which has its newest articles and its whole archive with exact times."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from apps.collectors import fields
from apps.collectors.client import Client, json_of
from apps.collectors.headers import Headers
from apps.collectors.interface import Collector, Config, Cursor, Lookup, Page, Refresh, Settings
from apps.collectors.paging import Listing, newest_first
from apps.collectors.parsing import iso, parse_each, published, summary
from apps.core.outbound import Rejected
from apps.documents.markup import plain
from apps.documents.records import Record, Span

PAGE_SIZE = 100
POSTS = "/wp-json/wp/v2/posts"
ZONE_SLACK = timedelta(hours=14)  # a site may read `after` in its own time zone


class WordPressSettings(Settings):
    url = fields.BaseUrl()
    history_days = fields.history_days(366)
    headers = Headers()
    fixed = ("url",)


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    def fetch(page: int | None, wanted: Span) -> Listing:
        # An article published during the sweep only pushes others on to the next page, where they are met twice.
        page = page or 1
        query = {
            "after": iso(wanted.start - ZONE_SLACK),
            "orderby": "date",
            "order": "desc",
            "per_page": PAGE_SIZE,
            "page": page,
            "_fields": "id,date_gmt,link,title,excerpt",
        }
        response = client.get(config.url + POSTS, query, accept=[400])
        if response.status_code == 400:
            if "rest_post_invalid_page_number" in response.text:
                return Listing([], None)
            raise Rejected(f"{response.url.host} answered 400 Bad Request.", 400)
        records = parse_each(json_of(response), lambda post: _record(config, post))
        more = records and page < int(response.headers.get("X-WP-TotalPages", page + 1))
        return Listing(records, page + 1 if more else None)

    return newest_first(fetch, cursor, history=timedelta(days=config.history_days), overlap=timedelta(hours=6))


def look_up(config: Config, ids: Sequence[str], client: Client) -> Lookup:
    posts = client.get_json(config.url + POSTS, {"include": ",".join(ids), "per_page": PAGE_SIZE, "_fields": "id"})
    present = parse_each(posts, lambda post: str(post["id"]))
    return Lookup(
        deleted=[id for id in ids if id not in present and _is_withdrawn(f"{config.url}{POSTS}/{id}", client)]
    )


def _is_withdrawn(url: str, client: Client) -> bool:
    # A site that switches its API off answers 404 or 401 too, but with other codes.
    response = client.get(url, accept=[401, 404])
    return not response.is_success and json_of(response).get("code") in ("rest_post_invalid_id", "rest_forbidden")


def article_id(site: str, number: int | str) -> str:
    """The same from the site's API and from its feed, so that reading both adds nothing."""
    return f"wordpress:{site.partition('://')[2].lower().removeprefix('www.')}:{number}"


def _record(config: Config, post: Any) -> Record:
    text = summary(post.get("excerpt", {}).get("rendered"))
    return Record(
        published(post["date_gmt"]),
        plain(post["title"]["rendered"]),
        text,
        str(post["id"]),
        article_id(config.url, post["id"]),
        url=post["link"],
    )


COLLECTOR = Collector(
    "WordPress site",
    "news",
    WordPressSettings,
    collect,
    every=timedelta(minutes=5),
    refresh=Refresh(look_up, ages=(timedelta(days=1), timedelta(days=7)), batch=PAGE_SIZE),
)
