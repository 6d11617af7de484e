import sys
from argparse import ArgumentParser, FileType
from codecs import BOM_UTF8
from itertools import islice
from typing import Any, BinaryIO

import orjson
from django.core.management.base import CommandError

from apps.core import commands
from apps.documents.records import MAX_TEXT_LENGTH
from apps.sentiment.reading.texts import CONTEXT_HELP, CONTEXTS, TextScorer

_AT_ONCE = 2_000


class Command(commands.Command):
    help = 'Score JSON Lines that have a "text", and print one result a line. Nothing is stored.'

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=FileType("rb"), metavar="FILE", help="- is standard input.")
        parser.add_argument("--scorer", metavar="NAME")
        parser.add_argument("--context", choices=CONTEXTS, default="crypto", help=CONTEXT_HELP)
        parser.add_argument("--explain", action="store_true", help="Add the words that drove each score.")

    def handle(self, *, file: BinaryIO, scorer: str | None, context: str, explain: bool, **options: Any) -> None:
        reader, bad = TextScorer(scorer), 0
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
        while some := [(number, _text(line)) for number, line in islice(lines, _AT_ONCE)]:
            texts = [text for _, text in some if isinstance(text, str)]
            results = iter(reader.score(texts, context=context, explain=explain))
            # A bad line gets a line of its own, so that results stay beside their inputs.
            out = [next(results) if isinstance(text, str) else {"error": str(text), "line": n} for n, text in some]
            sys.stdout.buffer.write(b"\n".join(map(orjson.dumps, out)) + b"\n")
            for number, text in some:
                if not isinstance(text, str):
                    bad += 1
                    self.stderr.write(f"line {number}: {text}")
        if bad:
            raise CommandError(f"{bad} lines could not be scored.")


def _text(line: bytes) -> str | ValueError:
    try:
        row = orjson.loads(line.removeprefix(BOM_UTF8))
    except ValueError:
        return ValueError("not JSON")
    if not isinstance(row, dict) or not isinstance(text := row.get("text"), str):
        return ValueError('no "text"')
    return text if len(text) <= MAX_TEXT_LENGTH else ValueError(f"over {MAX_TEXT_LENGTH:,} characters")
