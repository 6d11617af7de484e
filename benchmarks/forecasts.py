"""Reproduce the figures in docs/forecasts.md, and the paper's experiment, through the product's own commands.

    CRYPTOSENT_HOME=FOLDER python benchmarks/forecasts.py DATA [PART...]

DATA holds prices/COIN.csv, hourly/COIN-USDT.csv.gz, indicators/*.csv and history/*.jsonl.gz.
Parts build on those before them, except `paper`, which needs a new FOLDER and runs only when named.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

COINS = ("BTC", "ETH", "XRP", "ADA", "DOGE", "SOL", "LTC", "LINK")
YEARS = ("--from", "2022-01-01", "--to", "2025-01-01")
HOURLY_YEARS = ("--from", "2023-01-01", "--to", "2025-01-01")
EIGHT = ("--coins", ",".join(COINS))
PAPER_DAYS = ("--from", "2016-06-01", "--to", "2019-04-01")
# Texts from a coin's own forum seldom name it.
IMPLIED = {"reddit-bitcoin-comments": "BTC"}


def run(*arguments: str | Path) -> None:
    print(f"\n$ cryptosent {' '.join(map(str, arguments))}", flush=True)
    began, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, Path(__file__).parents[1] / "manage.py", *arguments, "--offline"], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"[{time.monotonic() - began:.0f} s, {cpu:.0f} s of CPU]", flush=True)


def prices(data: Path) -> None:
    for coin in COINS:
        run("import_prices", data / "prices" / f"{coin}.csv", "--coin", coin)
    for path in sorted((data / "hourly").glob("*.csv.gz")):
        run("import_prices", path, "--coin", path.name.partition("-")[0])
    _import_counts(data)


def _import_counts(data: Path) -> None:
    run("import_indicator", data / "indicators" / "BTC-tx_count.csv", "--name", "tx_count", "--coin", "BTC")


def default(data: Path) -> None:
    for horizon in ("1h", "4h"):
        run("backtest", *HOURLY_YEARS, *EIGHT, "--horizon", horizon, "--no-sentiment")
    for horizon in ("1d", "7d"):
        run("backtest", *YEARS, *EIGHT, "--horizon", horizon, "--no-sentiment")
    run("backtest", *YEARS, "--target", "tx_count", "--no-sentiment")


def baselines(data: Path) -> None:
    for model in ("regression", "no_change", "base_rate", "garch"):
        run("backtest", *YEARS, *EIGHT, "--model", model, "--no-sentiment")


def _import_documents(paths: Iterable[Path]) -> None:
    for path in sorted(paths):
        implied = [part for start, coin in IMPLIED.items() if path.name.startswith(start) for part in ("--coin", coin)]
        run("import_documents", path, *implied)


def everything(data: Path) -> None:
    for path in sorted((data / "prices").glob("*.csv")):
        run("import_prices", path, "--coin", path.stem)
    run("import_indicator", data / "indicators" / "fear_greed.csv", "--name", "fear_greed")
    _import_documents((data / "history").glob("*.jsonl.gz"))


def sentiment(data: Path) -> None:
    run("train_concepts", "--until", YEARS[1])
    run("backtest", *YEARS, *EIGHT)
    run("backtest", *YEARS, "--target", "tx_count")


def published(data: Path) -> None:
    for model in ("mlp", "lstm", "cnn"):
        run("backtest", *YEARS, *EIGHT, "--model", model, "--refit-days", "1096")


def speed(data: Path) -> None:
    run("backtest", "--from", "2024-01-01", "--to", "2025-01-01", *EIGHT)


def paper(data: Path) -> None:
    os.environ["CRYPTOSENT_SCORER"] = "lexicon"
    run("import_prices", data / "prices" / "BTC.csv", "--coin", "BTC")
    _import_counts(data)
    _import_documents(path for name in ("bitcoin", "cryptocurrency") for path in data.glob(f"history/reddit-{name}-*"))
    run("train_concepts", "--until", PAPER_DAYS[-1])
    for target in ("price", "tx_count"):
        run("mlp_grid", *PAPER_DAYS, "--target", target, "--split", "both", "--refit-days", "260")


PARTS = {part.__name__: part for part in (prices, default, baselines, everything, sentiment, published, speed, paper)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Out of {', '.join(PARTS)}.")
    options = parser.parse_args()
    if "CRYPTOSENT_HOME" not in os.environ:
        parser.error("Set CRYPTOSENT_HOME to a folder for the benchmark's data.")
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"Unknown part: {', '.join(unknown)}")
    for name in options.parts or list(PARTS)[:-1]:
        PARTS[name](options.data)
