import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from apps.api import exporting
from apps.api.problems import field_problems
from apps.api.rest.documents import DocumentFilters
from apps.core import commands

_FIELDS: Any = DocumentFilters().fields


class Command(commands.Command):
    help = "Write scored documents to a file, newest first, with the filters of `GET documents`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help=f"Its ending chooses the format: {', '.join(exporting.WRITERS)}.")
        for name, field in _FIELDS.items():
            parser.add_argument(f"--{name.replace('_', '-')}", help=field.help_text)

    def handle(self, *, file: Path, **options: Any) -> None:
        if (write := exporting.WRITERS.get(file.suffix.lower())) is None:
            raise CommandError(f"The file's name must end in one of: {', '.join(exporting.WRITERS)}.")
        given = {name: options[name] for name in _FIELDS if options.get(name) is not None}
        if not (filters := DocumentFilters(data=given)).is_valid():
            problem = next(field_problems(filters.errors))
            raise CommandError(f"--{problem['field'].replace('_', '-')}: {problem['message']}")
        pages = exporting.Pages(dict(filters.validated_data))
        try:
            # Written aside, so that a failure leaves any earlier file as it was.
            with tempfile.TemporaryDirectory(dir=file.parent, prefix=".export-") as folder:
                with (draft := Path(folder, file.name)).open("wb") as output:
                    write(pages, output)
                draft.replace(file)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from None
        self.stdout.write(f"Wrote {pages.count:,} documents to {file}")
