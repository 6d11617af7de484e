"""Seconds from posting a crash to its webhook, on a running installation with every shipped coin.

    python -m benchmarks.alerts FILE

It is timed 0.6 s after a lexicon edit, while FILE is imported, and while all is rescored.
"""

import json
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from tests.mocks.server import Mock
from tests.support.installation import Installation, eventually

COINS = ["BTC", "ETH", "SOL", "XRP", "DOGE", "LTC", "XMR", "AVAX", "XLM", "SHIB", "BNB", "TRX"]
CRASHES, PATIENCE = 4, 30
PLACES = [
    "desk",
    "harbor",
    "bridge",
    "window",
    "museum",
    "garden",
    "tunnel",
    "valley",
    "castle",
    "studio",
    "island",
    "market",
    "office",
    "street",
    "forest",
]
_numbers = count()


def post(client: httpx.Client, texts: list[tuple[str, timedelta]]) -> None:
    documents = []
    for text, ago in texts:
        # Made-up words keep the texts from being copies of each other.
        number = next(_numbers)
        words = " ".join(place + PLACES[number % 15] + PLACES[number // 15 % 15] for place in PLACES[:8])
        documents.append({"published_at": (datetime.now(UTC) - ago).isoformat(), "text": f"{text}. In the {words}"})
    client.post("documents", json={"source": "benchmark", "documents": documents}).raise_for_status()


def crash(client: httpx.Client, receiver: Mock, coin: str) -> str:
    began = time.time()
    post(client, [(f"${coin} crashes in a terrible panic after a hack", timedelta())] * 12)
    while time.time() < began + PATIENCE:
        for request in receiver.requests:
            if json.loads(request.body)["data"]["coin"] == coin:
                return f"{request.time - began:.1f}"
        time.sleep(0.1)
    return "lost"


def main(file: Path) -> None:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with TemporaryDirectory() as home, Installation(home, hosted=False) as service, Mock(lambda _: "") as receiver:
        service.serve(**quiet)
        client, coins = service.client(), iter(COINS)
        post(
            client,
            [(f"${coin} soars to a great record", timedelta(hours=ago)) for coin in COINS for ago in range(1, 49)],
        )
        eventually(lambda: client.get("documents?limit=1").json()["results"])
        client.post("alerts", json={"kind": "sentiment", "url": receiver.url}).raise_for_status()

        def after_an_edit() -> str:
            changes = [{"term": f"unheard{PLACES[next(_numbers) % 15]}of", "valence": 1 + time.time() % 1}]
            client.post("lexicon/versions", json={"changes": changes}).raise_for_status()
            time.sleep(0.6)
            return crash(client, receiver, next(coins))

        print("After an edit:", *(after_an_edit() for _ in range(CRASHES)), flush=True)
        for name, command in (("an import", ("import_documents", file)), ("a rescoring", ("rescore",))):
            work, taken = service.start(*command, **quiet), []
            while len(taken) < CRASHES and work.poll() is None:
                time.sleep(8)
                taken.append(crash(client, receiver, next(coins)))
            print(f"During {name}:", *taken, flush=True)
            work.wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
