"""A 365-row series over REST and GraphQL, beside plain DRF and plain Strawberry in the same server process.

python -m benchmarks.serving DATA_FOLDER      (one that holds documents for 2023)
"""

import sys
from pathlib import Path

import orjson

from benchmarks.load import RATE_LIMIT, Connection, fresh, side_by_side
from tests.support.installation import Installation

FILL = """
from django.db import connection
from apps.core import clock
from apps.sentiment.reading.series import sentiment_rows
from benchmarks.plain.models import Row
with connection.schema_editor() as editor:
    editor.create_model(Row)
starts = clock.bucket_starts(*(clock.parse_time(day, field="") for day in ("2023-01-01", "2024-01-01")), interval="1d")
Row.objects.bulk_create(Row(**row) for row in sentiment_rows(coins=["BTC"], starts=starts))
"""
EMPTY = "from django.db import connection; connection.cursor().execute('DROP TABLE IF EXISTS plain_row')"
END = "2023-12-31T23:59:59"
REST = "/api/v1/sentiment?coins=BTC&from=2023-01-01&to="
QUERY = 'query ($to: String) { coin(symbol: "BTC") { sentiment(from: "2023-01-01", to: $to) { start mean volume } } }'


def main(home: Path) -> None:
    with Installation(home, hosted=False, DJANGO_SETTINGS_MODULE="benchmarks.plain.settings", **RATE_LIMIT) as service:
        service.run("shell", "-c", f"{EMPTY}\n{FILL}")
        key = service.run("create_key", "benchmark").stdout.split()[-1]
        service.serve(command="web")
        send = Connection(service.url, key).send
        assert orjson.loads(send("/api/v1/plain?coins=BTC")) == orjson.loads(send(REST + END))["results"]
        plain_query = {"query": '{ sentiment(coin: "BTC") { start mean volume } }'}
        for works in (
            {
                "DRF ModelSerializer": lambda: send("/api/v1/plain?coins=BTC"),
                "REST, not cached": lambda: send(REST + fresh(END)),
                "REST, repeated": lambda: send(REST + END),
            },
            {
                "Strawberry objects": lambda: send("/api/v1/plain-graphql", plain_query),
                "GraphQL, not cached": lambda: send("/graphql", {"query": QUERY, "variables": {"to": fresh(END)}}),
                "GraphQL, repeated": lambda: send("/graphql", {"query": QUERY, "variables": {"to": END}}),
            },
        ):
            rates = side_by_side(works)
            for name, rate in rates.items():
                print(f"{name:22} {rate:7.0f} requests/s {rate / next(iter(rates.values())):6.1f}x")
        service.run("shell", "-c", EMPTY)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
