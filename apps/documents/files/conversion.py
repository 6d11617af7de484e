"""From a row of fields to a checked Record."""

import html
import html.entities
import re
from datetime import UTC, datetime, timedelta
from typing import Any

from apps.documents.files.cleaning import EMPTY_CELLS, ODD_STARTS, as_seen, may_be_unclean
from apps.documents.files.identity import identify
from apps.documents.markup import plain
from apps.documents.records import EARLIEST, KINDS, MAX_COUNT, MAX_FIELD_LENGTH, MAX_TEXT_LENGTH, Record
from apps.tables.dates import Dates, joined_time
from apps.tables.numbers import Numbers, is_blank, read_count
from apps.tables.rows import RowError, shown
from apps.tables.streams import is_utf8

KIND_NAMES = {kind: kind for kind in KINDS} | {"x": "twitter", "tweet": "twitter", "bsky": "bluesky"}
FUTURE_SLACK = timedelta(days=1)  # a local time may have been taken for UTC

_REMOVED = re.compile(r"\[ ?(?:removed|deleted)(?: by [\w ]+)? ?\]", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:amp;)?#?\w{2,8};")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_ROUNDED_ID = re.compile(r"[0-9][.,][0-9]+[eE]\+[0-9]+")
_RATIOS = Numbers(decimal="point")
_NO_ONE = frozenset(["[deleted]", "[removed]", "None", "nan", "NaN"])
_NO_PUBLISHER = frozenset([*KIND_NAMES, "none", "nan"])
_RARE = frozenset(
    ["date", "clock", "summary", "coin", "upvote_ratio", "_score", "_seen_at", "_deleted", "_markup", "_reddit"]
)
_new = tuple.__new__  # a third of the time of Record()


class NoMessage(RowError):
    """A chat's row that is no message, or a picture without a caption."""


class Converter:
    """`kind` overrides the rows' own. `exported` undoes what networks do to a text: entities and HTML."""

    def __init__(self, dates: Dates, *, kind: str = "", exported: bool = True) -> None:
        self._read_date, self._kind, self._exported = dates.read, kind, exported
        self._hint = kind if kind in ("reddit", "twitter") else ""
        self._latest = datetime.now(UTC) + FUTURE_SLACK

    def record(self, row: dict[str, Any]) -> Record:
        # This runs for every row of a dump, so the usual case of each step is tested here, before any call.
        get = row.get
        plain = _RARE.isdisjoint(row)
        moment = self._read_date(get("published_at"), "published_at") if plain else self._moment(row)
        if not EARLIEST <= moment <= self._latest:
            when = f"before {EARLIEST.year}" if moment < EARLIEST else "in the future"
            raise RowError("published_at", f"{moment:%Y-%m-%d %H:%M} is {when}")

        strings = get("title", ""), get("text", ""), get("id", ""), get("url", ""), get("author", "")
        try:
            joined = "".join(strings)
            storable = (
                len(joined) <= MAX_FIELD_LENGTH and "\x00" not in joined and (joined.isascii() or is_utf8(joined))
            )
        except TypeError:
            storable = False
        title, text, id, url, author = strings if storable else _strings(*strings, exported=self._exported)
        id, url, author = id.strip(), url.strip(), author.strip()
        if "." in id or "," in id:
            id = _exact_id(id)
        title, text, exported_as = title.strip(), text.strip(), ""
        both = title + text
        is_marked = "&" in both or "[" in both or "<" in both or "\r" in both
        if is_marked or not plain or text.startswith(ODD_STARTS) or title.startswith(ODD_STARTS):
            title, text, exported_as = self._title_and_text(row, title, text)
        if self._exported:
            if title and text and (text in EMPTY_CELLS or title in EMPTY_CELLS):
                exported_as = exported_as or f"{title} {text}"
                title, text = (title, "") if text in EMPTY_CELLS else ("", text)
            if not (title.isascii() and text.isascii()):
                title, text = _spaced(title), _spaced(text)
        if not text and "_chat" in row and "text" in row:  # its title is a song's, or the chat's new one
            title = ""
        if title == text:
            if not text:
                if "_chat" in row:
                    raise NoMessage("text", "is missing")
                removed = get("_deleted") or _REMOVED.fullmatch(str(get("text")).strip())
                raise RowError("text", "was removed at the source" if removed else "is missing, and so is the title")
            text = ""

        said = get("kind")
        said = KIND_NAMES.get(said) or KIND_NAMES.get(said.strip().lower()) if type(said) is str else ""
        kind, global_id = identify(row, id, said or self._hint, title, url, moment)
        if url and kind == "reddit" and url.startswith("/r/"):
            url = f"https://www.reddit.com{url}"

        likes, reposts, comments, liked = get("likes"), get("reposts"), get("comments"), get("comment_likes")
        if likes is not None and not (type(likes) is int and 0 <= likes <= MAX_COUNT):
            likes = _count(likes, "likes")
        if reposts is not None and not (type(reposts) is int and 0 <= reposts <= MAX_COUNT):
            reposts = _count(reposts, "reposts")
        if comments is not None and not (type(comments) is int and 0 <= comments <= MAX_COUNT):
            comments = _count(comments, "comments")
        if liked is not None:
            liked = _count(liked, "comment_likes")
        coin, ratio = "", None
        if not plain:
            if "_score" in row and (kind == "reddit" or likes is None):
                likes = _votes(row["_score"], kind, likes)
            coin, ratio = _string(get("coin"), "coin").upper().lstrip("$"), _ratio(get("upvote_ratio"))
        id = id or global_id.removeprefix("x:").removeprefix("reddit:")
        author = author and ("" if author in _NO_ONE else author.removeprefix("@"))
        kind = self._kind or kind
        publisher = get("publisher")
        if type(publisher) is not str or publisher.lower() in _NO_PUBLISHER:
            publisher = ""
        else:
            publisher = _UNSTORABLE.sub("", publisher).strip()
        values = (
            moment,
            title,
            text,
            id,
            global_id,
            kind,
            author,
            url,
            coin,
            exported_as,
            publisher,
            likes,
            reposts,
            comments,
            liked,
            ratio,
        )
        return _new(Record, values)

    def _moment(self, row: dict[str, Any]) -> datetime:
        value = row.get("published_at")
        if "date" in row or "clock" in row:
            # twint's created_at ends in a Windows zone name, while its date, time and timezone are exact.
            if is_blank(value) or ("zone" in row and row.get("date") and "clock" in row and str(value)[-1].isalpha()):
                value = joined_time(row.get("date"), row.get("clock"), row.get("zone"))
            elif "clock" in row and "date" not in row:
                value = joined_time(value, row["clock"], row.get("zone"))
        moment = self._read_date(value, "published_at")
        if row.get("_seen_at"):  # Bluesky clients may set any time they like
            moment = min(moment, self._read_date(row["_seen_at"], "published_at"))
        return moment

    def _title_and_text(self, row: dict[str, Any], title: str, text: str) -> tuple[str, str, str]:
        """As their reader saw them and, if `as_seen` has changed them, as they were before."""
        written = title, text
        is_html = self._exported and text.startswith("<p>") and text.endswith("</p>")  # as from Mastodon
        title, text = self._chosen(
            row, title and self._prose(title), _without_markup(text) if is_html else self._prose(text)
        )
        if self._exported and (may_be_unclean(written[0]) or may_be_unclean(written[1] or text)):
            return _cleaned(row, written, title, text)
        return title, text, ""

    def _chosen(self, row: dict[str, Any], title: str, text: str) -> tuple[str, str]:
        if row.get("_deleted"):
            return "", ""
        if title == "Comment" and text and "_reddit" in row:  # how a widely copied PRAW script marks comments
            return "", text
        if not text and "summary" in row and (title or "text" not in row):  # beside a tweet, it describes the author
            return title, self._prose(_string(row["summary"], "text", MAX_TEXT_LENGTH))
        return title, _without_markup(row["_markup"]) if text and row.get("_markup") and self._exported else text

    def _prose(self, text: str) -> str:
        text = text.strip()
        if "[" in text and _REMOVED.fullmatch(text):
            return ""
        if "&" in text and self._exported:
            text = _ENTITY.sub(_decoded, text)
        if "\r" in text and self._exported:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return text


def _cleaned(row: dict[str, Any], written: tuple[str, str], title: str, text: str) -> tuple[str, str, str]:
    summary = _string(row["summary"], "text", MAX_TEXT_LENGTH) if isinstance(row.get("summary"), str) else ""
    seen_title = as_seen(written[0]) if title and may_be_unclean(written[0]) else None
    seen_text = as_seen(written[1].strip() or summary) if text and not row.get("_markup") else None
    if seen_text == "" and summary:  # the vendor kept the text back
        seen_text = summary if (seen_summary := as_seen(summary)) is None else seen_summary
    seen = title if seen_title is None else seen_title, text if seen_text is None else seen_text
    return *seen, "" if seen == (title, text) else title if title == text else f"{title} {text}"


def _spaced(text: str) -> str:
    """With plain spaces for those that do not break."""
    return text.replace("\xa0", " ").replace("\u202f", " ").strip()


def _decoded(entity: re.Match[str]) -> str:
    # Reddit escapes the entities in its own Markdown once more.
    name = entity[0][5:] if entity[0].count(";") == 2 else entity[0][1:]
    if name[0] == "#" or name in html.entities.html5:
        return html.unescape(f"&{name}")
    return entity[0].replace("&amp;", "&")


def _without_markup(markup: Any) -> str:
    return plain(_string(markup, "text", MAX_TEXT_LENGTH))


def _string(value: Any, field: str, limit: int = MAX_FIELD_LENGTH) -> str:
    if type(value) is not str:
        if is_blank(value):
            return ""
        if type(value) not in (int, float):
            raise RowError(field, f"must be text, not {shown(value)}")
        value = str(value)
    if len(value) > limit:
        raise RowError(field, f"is longer than {limit:,} characters")
    if "\x00" in value or not (value.isascii() or is_utf8(value)):  # half an emoji, where a tool cut the text
        value = _UNSTORABLE.sub("", value)
    return value.strip()


def _strings(title: Any, text: Any, id: Any, url: Any, author: Any, *, exported: bool) -> tuple[str, ...]:
    if isinstance(text, bool) and exported:  # Telethon's `post` says whether it is a channel's
        text = ""
    if isinstance(text, list) and exported:  # Telegram's runs of plain and formatted text, or feedparser's contents
        runs = [run.get("text", run.get("value")) if isinstance(run, dict) else run for run in text]
        text = "".join(runs) if all(isinstance(run, str) for run in runs) else text  # type: ignore[arg-type]
    if isinstance(author, list):
        author = author[0] if author and isinstance(author[0], str) else ""
    return (
        _string(title, "title", MAX_TEXT_LENGTH),
        _string(text, "text", MAX_TEXT_LENGTH),
        _string(id, "id"),
        _string(url, "url"),
        _string(author, "author"),
    )


def _exact_id(id: str) -> str:
    """No id is better than one of which a spreadsheet or a float has lost some digits."""
    if _ROUNDED_ID.fullmatch(id):
        return ""
    if not (whole := re.fullmatch(r"([0-9]{1,40})[.,]0+", id)):
        return id
    number = int(whole[1])
    return "" if number > 2**53 and number == int(float(number)) else whole[1]


def _count(value: Any, field: str) -> int | None:
    if value is None:
        return None
    if type(value) is str and value.isascii() and value.isdigit() and len(value) < 10:
        return int(value)
    if isinstance(value, bool | list | dict) or value in ("True", "False"):
        return None  # Reddit's `likes` is the reader's own vote, and `replies` may be the replies themselves
    count = read_count(value, field)
    if count is not None and count < 0 and field not in ("likes", "comment_likes"):
        raise RowError(field, f"{shown(value)} is negative")
    return count


def _votes(score: Any, kind: str, otherwise: int | None) -> int | None:
    """A `score` is votes on Reddit. Elsewhere it may be some tool's sentiment, which is passed over."""
    if kind != "reddit" and not str(score).isdigit():
        return otherwise
    try:
        votes = _count(score, "likes")
    except RowError:
        if "." not in str(score):
            raise
        votes = None
    return otherwise if votes is None else votes


def _ratio(value: Any) -> float | None:
    if value is None or (type(value) is float and 0 <= value <= 1):
        return value
    ratio = _RATIOS.read(value, "upvote_ratio")
    if ratio is not None and (ratio > 1 or "%" in str(value)):
        ratio /= 100
    if ratio is not None and not 0 <= ratio <= 1:
        raise RowError("upvote_ratio", f"{shown(value)} is not a share from 0 to 1")
    return ratio
