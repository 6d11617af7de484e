from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

import orjson
from django.core.management.base import CommandError

from apps.core import commands
from apps.tables.options import add_map_option, bad_row_lines
from apps.tables.rows import FileError
from apps.teaching.comparison import compare
from apps.teaching.labelled_files import read_labelled

_HEADINGS = {"macro_f1": "macro-F1", "accuracy": "accuracy", "log_loss": "log loss", "calibration_error": "calibration"}


class Command(commands.Command):
    help = "Compare the scorers on a CSV or JSON file of texts and their labels."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--scorer", action="append", default=[], help="Only this one. May be repeated.")
        add_map_option(parser)
        parser.add_argument(
            "--label",
            action="append",
            default=[],
            metavar="LABEL=MEANING",
            help="As in 0=negative; write --label=-1=negative for a minus sign.",
        )
        parser.add_argument("--json", action="store_true", help="One JSON line a scorer, with its confusion matrix.")

    def handle(self, *, file: Path, **options: Any) -> None:
        if not file.is_file():
            raise CommandError(f"{file} is not a file.")
        if not all("=" in pair for pair in options["label"]):
            raise CommandError("--label takes LABEL=MEANING, such as 0=negative.")
        meanings = dict(pair.rsplit("=", 1) for pair in options["label"])
        try:
            texts, labels, bad = read_labelled(file, mapping=dict(options["pairs"]), meanings=meanings)
        except (FileError, OSError) as error:
            raise CommandError(error) from None
        for line in bad_row_lines([(file, row) for row in bad], len(bad)):
            self.stderr.write(line)
        if not texts:
            raise CommandError("No row has both a text and a known label. Name other labels as in --label up=positive.")

        results = sorted(compare(options["scorer"], texts, labels), key=lambda result: -result[1].macro_f1)
        if options["json"]:
            for name, figures in results:
                self.stdout.write(orjson.dumps({"scorer": name, **asdict(figures)}).decode())
            return
        negative, neutral, positive = map(labels.count, (-1, 0, 1))
        self.stdout.write(
            f"{len(texts)} texts: {negative} negative, {neutral} neutral, {positive} positive. {len(bad)} bad rows."
        )
        if negative and positive and not neutral:
            self.stdout.write("With no neutral labels, each text is judged by the sign of its score.")
        width = max(6, *(len(name) for name, _ in results))
        self.stdout.write("scorer".ljust(width) + "".join(f"{heading:>13}" for heading in _HEADINGS.values()))
        for name, figures in results:
            self.stdout.write(name.ljust(width) + "".join(f"{getattr(figures, key):13.3f}" for key in _HEADINGS))
