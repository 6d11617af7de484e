"""A public Telegram channel, through the preview page that needs no account."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.errors import CollectorError
from apps.collectors.headers import Headers
from apps.collectors.interface import Collector, Config, Cursor, Page, Settings
from apps.collectors.paging import Listing, newest_first
from apps.collectors.parsing import parse_each, published
from apps.documents.markup import plain
from apps.documents.records import Record, Span


class TelegramSettings(Settings):
    channel = fields.Text(
        help_text="Without @ or t.me/.", pattern=r"[A-Za-z0-9_]{4,32}", hint="Give the name alone, such as WatcherGuru."
    )
    history_days = fields.history_days(7)
    url = fields.BaseUrl("https://t.me")
    headers = Headers()
    fixed = ("channel",)


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    def fetch(before: int | None, wanted: Span) -> Listing:
        response = client.get(f"{config.url}/s/{config.channel}", {"before": before} if before else None)
        if "/s/" not in response.url.path:
            raise CollectorError(f"{config.channel} has no public preview: it is private, a group, or misspelt.")
        page = LexborHTMLParser(response.text)
        posts = page.css("div.tgme_widget_message[data-post]")
        if not posts and not page.css_first(".tgme_channel_history"):
            raise CollectorError(f"{response.url.host} sent something other than a channel, perhaps a block page.")
        older = page.css_first("a.tme_messages_more[data-before]")
        return Listing(parse_each(posts[::-1], _record), int(older.attributes["data-before"] or "") if older else None)

    return newest_first(fetch, cursor, history=timedelta(days=config.history_days))


def _record(post: Any) -> Record:
    name = post.attributes["data-post"]
    channel, number = name.split("/")
    text = post.css_first("div.tgme_widget_message_text.js-message_text")  # a quoted post has only the first class
    return Record(
        published(post.css_first("a.tgme_widget_message_date time[datetime]").attributes["datetime"]),
        text=plain(text.html) if text else "",
        id=number,
        global_id=f"telegram:{name.lower()}",
        author=channel,
        url=f"https://t.me/{name}",
    )


COLLECTOR = Collector(
    "Telegram channel",
    "other",
    TelegramSettings,
    collect,
    every=timedelta(minutes=2),
    pace_s=2.0,
    retention_days=30,
    terms="Telegram's terms are reported to restrict scraping. Edits and deletions are not followed.",
)
