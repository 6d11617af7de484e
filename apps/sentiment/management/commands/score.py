import sys
from argparse import ArgumentParser, FileType
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, BinaryIO

import orjson
from django.core.management.base import CommandError

from apps.core import commands
from apps.documents.records import MAX_TEXT_LENGTH
from apps.sentiment.reading.texts import CONTEXT_HELP, CONTEXTS, TextScorer

_BYTES_AT_ONCE, _THREADS = 600_000, 2

Part = dict[int, str | ValueError]
"""Texts, or what is wrong with them, by line number."""
Scored = tuple[bytes, list[str]]
"""JSON Lines, and messages about bad lines."""


class Command(commands.Command):
    help = 'Score JSON Lines that have a "text", and print one result a line. Nothing is stored.'

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=FileType("rb"), metavar="FILE", help="- is standard input.")
        parser.add_argument("--scorer", metavar="NAME")
        parser.add_argument("--context", choices=CONTEXTS, default="crypto", help=CONTEXT_HELP)
        parser.add_argument("--explain", action="store_true", help="Add the words that drove each score.")

    def handle(self, *, file: BinaryIO, scorer: str | None, context: str, explain: bool, **options: Any) -> None:
        bad = 0
        for results, errors in _in_order(partial(_score, TextScorer(scorer), context, explain), _parts(file)):
            sys.stdout.buffer.write(results)
            for error in errors:
                self.stderr.write(error)
            bad += len(errors)
        if bad:
            raise CommandError(f"{bad} lines could not be scored.")


def _parts(file: BinaryIO) -> Iterator[Part]:
    done = 0
    while lines := file.readlines(_BYTES_AT_ONCE):
        yield {number: _text(line) for number, line in enumerate(lines, done + 1) if not line.isspace()}
        done += len(lines)


def _in_order(score: Callable[[Part], Scored], parts: Iterator[Part]) -> Iterator[Scored]:
    """The network and the array code let go of the GIL, so a second thread has work. `map` would read all the input."""
    with ThreadPoolExecutor(_THREADS) as pool:
        running: deque[Future[Scored]] = deque()
        for part in parts:
            running.append(pool.submit(score, part))
            if len(running) > _THREADS:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def _score(scorer: TextScorer, context: str, explain: bool, part: Part) -> Scored:
    texts = [text for text in part.values() if isinstance(text, str)]
    results = iter(scorer.score(texts, context=context, explain=explain))
    # A bad line gets a line of its own, so that results stay beside their inputs.
    rows = [
        next(results) if isinstance(text, str) else {"error": str(text), "line": number}
        for number, text in part.items()
    ]
    errors = [f"line {number}: {text}" for number, text in part.items() if not isinstance(text, str)]
    return b"".join([orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows]), errors


def _text(line: bytes) -> str | ValueError:
    try:
        row = orjson.loads(line.removeprefix(BOM_UTF8))
    except ValueError:
        return ValueError("not JSON")
    if not isinstance(row, dict) or not isinstance(text := row.get("text"), str):
        return ValueError('no "text"')
    return text if len(text) <= MAX_TEXT_LENGTH else ValueError(f"over {MAX_TEXT_LENGTH:,} characters")
