import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from cryptosent_client import frames
from cryptosent_client.exporting import write_parquet
from cryptosent_client.frames import frame
from cryptosent_client.streaming import Event, follow, newest_id
from cryptosent_client.transport import Transport

Names = str | Iterable[str] | None
Time = str | date | timedelta | None
"""ISO 8601, "-30d", a date, a datetime or Timestamp (UTC if it has no zone), or a timedelta back from now."""
Json = dict[str, Any]

# Within what the server takes in one request.
_BATCH_ROWS, _BATCH_CHARACTERS = 1_000, 1_500_000
_DOCUMENTS_A_PAGE, _COINS_A_PAGE = 500, 2_000


class Client:
    """A cryptosent server. `url` and `key` default to $CRYPTOSENT_URL and $CRYPTOSENT_KEY.

    Tables come whole, however many pages they take. When the rate limit is reached, a request waits up to `max_wait`
    seconds. `start` is inclusive and `end` exclusive.
    """

    def __init__(
        self, url: str | None = None, key: str | None = None, *, timeout: float = 60, max_wait: float = 300
    ) -> None:
        url = url or os.environ.get("CRYPTOSENT_URL") or "http://127.0.0.1:8000"
        if not (key := (key or os.environ.get("CRYPTOSENT_KEY", "")).strip()):
            raise ValueError("Give an API key, or set CRYPTOSENT_KEY. `cryptosent create_key NAME` makes one.")
        self._http = Transport(url, key, timeout=timeout, max_wait=max_wait)

    def __repr__(self) -> str:
        return f"Client({self._http.url!r})"

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def request(self, method: str, path: str, query: Mapping[str, Any] | None = None, body: Any = None) -> Any:
        """Any operation under /api/v1/, as JSON."""
        return self._http.request(method, path, query, body)

    def _pages(self, path: str, start: Time = None, end: Time = None, **query: Any) -> Iterator[Json]:
        return self._http.pages(path, {"from": start, "to": end, **query})

    # Series

    def sentiment(
        self,
        coins: Names = None,
        start: Time = None,
        end: Time = None,
        *,
        interval: str = "1d",
        kinds: Names = None,
        as_of: Time = None,
        vintage: str | None = None,
    ) -> pd.DataFrame:
        """A row for each coin and bucket, indexed by `start`. Backtests want vintage="first"."""
        query = {"coins": coins, "interval": interval, "kinds": kinds, "as_of": as_of, "vintage": vintage}
        return frame(self._pages("sentiment", start, end, **query), frames.SENTIMENT, index="start")

    def prices(
        self, coins: Names = None, start: Time = None, end: Time = None, *, interval: str = "1d", as_of: Time = None
    ) -> pd.DataFrame:
        """Candles, indexed by `start`."""
        rows = self._pages("prices", start, end, coins=coins, interval=interval, as_of=as_of)
        return frame(rows, frames.PRICES, index="start")

    def event_series(
        self,
        coins: Names = None,
        start: Time = None,
        end: Time = None,
        *,
        events: Names = None,
        interval: str = "1d",
        kinds: Names = None,
        as_of: Time = None,
        vintage: str | None = None,
    ) -> pd.DataFrame:
        """Documents and new stories by coin, type of event and bucket, indexed by `start`."""
        query = {"coins": coins, "events": events, "interval": interval, "kinds": kinds, "as_of": as_of}
        return frame(self._pages("events/series", start, end, vintage=vintage, **query), frames.EVENTS, index="start")

    def concept_series(
        self,
        slug: str,
        coins: Names = None,
        start: Time = None,
        end: Time = None,
        *,
        interval: str = "1d",
        kinds: Names = None,
        as_of: Time = None,
        vintage: str | None = None,
    ) -> pd.DataFrame:
        """A concept by coin and bucket, indexed by `start`."""
        query = {"coins": coins, "interval": interval, "kinds": kinds, "as_of": as_of, "vintage": vintage}
        pages = self._pages(f"concepts/{quote(slug, safe='')}/series", start, end, **query)
        return frame(pages, frames.CONCEPT, index="start")

    def indicators(self, coins: Names = None) -> pd.DataFrame:
        """The stored series other than prices."""
        return frame(self._pages("indicators", coins=coins))

    def indicator(
        self,
        name: str,
        coins: Names = None,
        start: Time = None,
        end: Time = None,
        *,
        as_of: Time = None,
        vintage: str | None = None,
    ) -> pd.DataFrame:
        """An indicator's values, indexed by `start`, with `usable_at`."""
        pages = self._pages(f"indicators/{quote(name, safe='')}", start, end, coins=coins, as_of=as_of, vintage=vintage)
        return frame(pages, frames.INDICATOR, index="start")

    def forecasts(
        self,
        coins: Names = None,
        start: Time = None,
        end: Time = None,
        *,
        target: str = "price",
        horizon: str = "1d",
        record: str = "live",
        backtest: int | None = None,
    ) -> pd.DataFrame:
        """Forecasts, indexed by `day`, or by `start` if hourly; without dates, each coin's latest.

        `usable_at` is `issued_at`, or for a backtest's forecasts their `cutoff`.
        """
        query = {"coins": coins, "target": target, "horizon": horizon, "record": record, "backtest": backtest}
        table = frame(self._pages("forecasts", start, end, **query), frames.FORECASTS)
        hourly = horizon.endswith("h") or table["horizon"].isin(["1h", "4h"]).any()
        table = table.assign(usable_at=table["issued_at"].where(table["record"] == "live", table["cutoff"]))
        return table.set_index("start" if hourly else "day").sort_index(kind="stable")

    def scorecard(self, coins: Names = None, *, target: str | None = None, horizon: str | None = None) -> pd.DataFrame:
        """How forecasts have done, live and in backtests."""
        return frame(self._pages("forecasts/scorecard", coins=coins, target=target, horizon=horizon))

    # The live feed

    def screener(
        self, window: str = "24h", *, sort: str = "-volume", limit: int | None = None, **filters: Any
    ) -> pd.DataFrame:
        """A row for each coin, indexed by `coin`. The filters are coins, as_of, and bounds such as min_volume."""
        pages = self._pages(
            "screener", window=window, sort=sort, limit=min(limit or _COINS_A_PAGE, _COINS_A_PAGE), **filters
        )
        return frame(pages, frames.SCREENER, limit=limit, nested=("forecast", "story")).set_index("coin")

    def stories(
        self, coins: Names = None, start: Time = None, end: Time = None, *, limit: int | None = 1_000, **filters: Any
    ) -> pd.DataFrame:
        """The newest `limit` stories, or all with None. The other filters are events, sort and as_of."""
        pages = self._pages(
            "stories", start, end, coins=coins, limit=min(limit or _DOCUMENTS_A_PAGE, _DOCUMENTS_A_PAGE), **filters
        )
        return frame(pages, frames.STORIES, limit=limit)

    def stream(
        self, coins: Names = None, *, types: Names = None, interval: str = "1h", after: str | None = None
    ) -> Iterator[Event]:
        """Events from this call on. A broken connection is resumed, with nothing missed, for `max_wait` seconds."""
        lists = {"coins": coins, "types": types}
        # They are sent again on each connection, which an iterator would not survive.
        query = {name: own if own is None or isinstance(own, str) else list(own) for name, own in lists.items()}
        query["interval"] = interval
        return follow(self._http, query, after or newest_id(self._http, query))

    # Texts

    def score(
        self, texts: str | Iterable[str], *, scorer: str | None = None, context: str = "crypto", explain: bool = False
    ) -> pd.DataFrame:
        """A row for each text, however many. A Series keeps its index."""
        listed = [texts] if isinstance(texts, str) else list(texts)
        if missing := [at for at, text in enumerate(listed) if not isinstance(text, str)]:
            raise ValueError(f"Text {missing[0]} is {listed[missing[0]]!r}, not a string.")
        options = {"scorer": scorer, "context": context, "explain": explain}
        bodies = ({"texts": batch, **options} for batch in _batches(listed))
        table = frame((self.request("POST", "score", body=body) for body in bodies), frames.SCORES)
        return table.set_axis(texts.index) if isinstance(texts, pd.Series) else table

    def documents(
        self,
        coins: Names = None,
        start: Time = None,
        end: Time = None,
        *,
        q: str | None = None,
        kinds: Names = None,
        source: str | None = None,
        limit: int | None = 1_000,
        **filters: Any,
    ) -> pd.DataFrame:
        """The newest `limit` documents, or all with None, indexed by `published_at`. `q` searches their text.

        The other filters are label, min_score, max_score, events, languages, story, spam, copy and as_of.
        """
        size = min(limit or _DOCUMENTS_A_PAGE, _DOCUMENTS_A_PAGE)
        pages = self._pages(
            "documents", start, end, coins=coins, q=q, kinds=kinds, source=source, limit=size, **filters
        )
        return frame(pages, frames.DOCUMENTS, index="published_at", limit=limit)

    def export_documents(
        self, path: str | Path, coins: Names = None, start: Time = None, end: Time = None, **filters: Any
    ) -> int:
        """Write documents to a Parquet file, and say how many. It filters as `documents` does, and needs pyarrow."""
        if Path(path).suffix.lower() in (".csv", ".json", ".jsonl", ".xlsx"):
            raise ValueError("This writes Parquet. For another format, save what `documents(limit=None)` gives.")
        return write_parquet(
            self._http.files("documents/export", {"coins": coins, "from": start, "to": end, **filters}), Path(path)
        )

    def post_documents(
        self, source: str, documents: pd.DataFrame | Iterable[Mapping[str, Any]], *, kind: str | None = None
    ) -> Json:
        """Store documents, however many. Returns `created`, `duplicates`, and `errors` by each bad row's position."""
        if isinstance(documents, pd.DataFrame):
            table = documents.reset_index() if documents.index.name == "published_at" else documents
            documents = table.to_dict("records")
        rows = [{name: value for name, value in row.items() if pd.isna(value) is not True} for row in documents]
        total: Json = {"created": 0, "duplicates": 0, "errors": []}
        sent = 0
        for batch in _batches(rows):
            body = {"source": source, "documents": batch} | ({"kind": kind} if kind else {})
            receipt = self.request("POST", "documents", body=body)
            receipt["errors"] = [error | {"index": error["index"] + sent} for error in receipt["errors"]]
            total = {name: held + receipt[name] for name, held in total.items()}
            sent += len(batch)
        return total

    def concept_documents(
        self, slug: str, coins: Names = None, start: Time = None, end: Time = None, *, limit: int | None = None
    ) -> pd.DataFrame:
        """The documents most about a concept, strongest first."""
        pages = self._pages(f"concepts/{quote(slug, safe='')}/documents", start, end, coins=coins, limit=limit)
        return frame(pages, frames.CONCEPT_DOCUMENTS)

    # Explanations

    def drivers(
        self, coin: str, start: Time = None, end: Time = None, *, kinds: Names = None, limit: int | None = None
    ) -> Json:
        """What moved a period's mean. `documents` and `terms` are DataFrames."""
        (reply,) = self._pages(f"coins/{quote(coin, safe='')}/drivers", start, end, kinds=kinds, limit=limit)
        return _with_tables(reply, "documents", "terms")

    def trending(self, start: Time = None, end: Time = None, *, kinds: Names = None, limit: int | None = None) -> Json:
        """What unusually many authors took up. `coins` and `words` are DataFrames."""
        (reply,) = self._pages("trending", start, end, kinds=kinds, limit=limit)
        return _with_tables(reply, "coins", "words")

    def topics(
        self, coin: str | None = None, start: Time = None, end: Time = None, *, count: int | None = None
    ) -> pd.DataFrame:
        """The topics of a period's documents, largest first."""
        return frame(self._pages("topics", start, end, coin=coin, count=count))

    def causality(
        self, coin: str = "BTC", start: Time = None, end: Time = None, *, signals: Names = None, target: str = "price"
    ) -> Json:
        """Granger tests between signals and a coin. `findings` and `results` are DataFrames."""
        (reply,) = self._pages("causality", start, end, coin=coin, signals=signals, target=target)
        return _with_tables(reply, "findings", "results")

    # Lists

    def coins(self, *, sort: str = "added") -> pd.DataFrame:
        """Every active coin. `sort="rank"` puts the largest first."""
        return frame(self._pages("coins", sort=sort))

    def add_coin(self, symbol: str, name: str, **options: Any) -> Json:
        """Options are `aliases`, `tickers`, `not_phrases`, `rank` and `active`. Needs an `admin` key."""
        return self.request("POST", "coins", body={"symbol": symbol, "name": name, **options})

    def change_coin(self, symbol: str, **changes: Any) -> Json:
        """A list replaces the stored one. Needs an `admin` key."""
        return self.request("PATCH", f"coins/{quote(symbol, safe='')}", body=changes)

    def sources(self) -> pd.DataFrame:
        return frame(self._pages("sources"))

    def imports(self) -> pd.DataFrame:
        """File imports, newest first. Needs an `admin` key."""
        return frame(self._pages("imports"))

    def undo_import(self, id: int) -> None:
        """Take an import back. A large one's `status` is "undoing" for a while."""
        self.request("DELETE", f"imports/{id}")

    def concepts(self) -> pd.DataFrame:
        return frame(self._pages("concepts"))

    def spreads(self, coins: Names = None, *, min_net: float | None = None) -> pd.DataFrame:
        return frame(self._pages("spreads", coins=coins, min_net=min_net))

    def usage(self) -> pd.DataFrame:
        """This key's requests by day."""
        return frame(self._pages("usage"))

    def keys(self) -> pd.DataFrame:
        """API keys, newest first. This and the next two need the admin scope."""
        return frame(self._pages("keys"))

    def create_key(
        self, name: str, *, scope: str = "read", rate_limit: int | None = None, expires_at: str | date | None = None
    ) -> Json:
        """Keep the result's `key`, which is not shown again."""
        body = {"name": name, "scope": scope, "rate_limit": rate_limit, "expires_at": expires_at}
        return self.request("POST", "keys", body=body)

    def revoke_key(self, id: int) -> None:
        self.request("DELETE", f"keys/{id:d}")

    # Alerts

    def alerts(self) -> pd.DataFrame:
        return frame(self._pages("alerts"))

    def create_alert(self, kind: str, url: str, **options: Any) -> Json:
        """Make a rule. Keep the result's `secret`, which is not shown again."""
        return self.request("POST", "alerts", body={"kind": kind, "url": url, **_listing(options)})

    def change_alert(self, id: int, **changes: Any) -> Json:
        return self.request("PATCH", f"alerts/{id:d}", body=_listing(changes))

    def delete_alert(self, id: int) -> None:
        self.request("DELETE", f"alerts/{id:d}")

    def test_alert(self, id: int) -> Json:
        """Queue a test webhook. `alert_deliveries` shows how it went."""
        return self.request("POST", f"alerts/{id:d}/test")

    def alert_deliveries(self, id: int, *, status: str | None = None) -> pd.DataFrame:
        """A rule's delivery log, newest first."""
        return frame(self._pages(f"alerts/{id:d}/deliveries", status=status))


def _batches(rows: Sequence[Any]) -> Iterator[list[Any]]:
    batch: list[Any] = []
    characters = 0
    for row in rows:
        size = len(json.dumps(row, default=str))
        if batch and (len(batch) == _BATCH_ROWS or characters + size > _BATCH_CHARACTERS):
            yield batch
            batch, characters = [], 0
        batch.append(row)
        characters += size
    if batch:
        yield batch


def _with_tables(reply: Json, *names: str) -> Json:
    simulated = reply.get("simulated", False)
    return reply | {name: frame([{"results": reply[name], "simulated": simulated}]) for name in names}


def _listing(options: Json) -> Json:
    """One coin or source may be given bare, as everywhere else."""
    bare = [name for name in ("coins", "sources") if isinstance(options.get(name), str)]
    return options | {name: [options[name]] for name in bare}
