import sys
from argparse import ArgumentParser, FileType
from codecs import BOM_UTF8
from typing import Any, BinaryIO

import orjson
from django.core.management.base import CommandError

from apps.core import commands
from apps.documents.records import MAX_TEXT_LENGTH
from apps.sentiment.reading.texts import CONTEXT_HELP, CONTEXTS, TextScorer

_BYTES_AT_ONCE = 600_000


class Command(commands.Command):
    help = 'Score JSON Lines that have a "text", and print one result a line. Nothing is stored.'

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=FileType("rb"), metavar="FILE", help="- is standard input.")
        parser.add_argument("--scorer", metavar="NAME")
        parser.add_argument("--context", choices=CONTEXTS, default="crypto", help=CONTEXT_HELP)
        parser.add_argument("--explain", action="store_true", help="Add the words that drove each score.")

    def handle(self, *, file: BinaryIO, scorer: str | None, context: str, explain: bool, **options: Any) -> None:
        reader = TextScorer(scorer)
        done = bad = 0
        while lines := file.readlines(_BYTES_AT_ONCE):
            parsed = {number: _text(line) for number, line in enumerate(lines, done + 1) if not line.isspace()}
            done += len(lines)
            texts = [text for text in parsed.values() if isinstance(text, str)]
            results = iter(reader.score(texts, context=context, explain=explain))
            out = []
            for number, text in parsed.items():
                if isinstance(text, str):
                    out.append(orjson.dumps(next(results), option=orjson.OPT_APPEND_NEWLINE))
                else:
                    # A bad line gets a line of its own, so that results stay beside their inputs.
                    out.append(orjson.dumps({"error": str(text), "line": number}, option=orjson.OPT_APPEND_NEWLINE))
                    self.stderr.write(f"line {number}: {text}")
                    bad += 1
            sys.stdout.buffer.write(b"".join(out))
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
