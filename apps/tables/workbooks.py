"""Spreadsheet workbooks, whose sheets are read as the CSV files that they would be saved as."""

import json
import subprocess
import weakref
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp

from apps.core import processes
from apps.tables import streams
from apps.tables.rows import FileError

MAX_UPLOAD_MEMORY = 2 * 2**30
MAX_UPLOAD_SECONDS = 600
_GLANCE_SECONDS = 5


class Sheets:
    """A workbook's visible sheets by name, as CSV files that last as long as this object.

    A sheet is held whole while it is read, with room for every cell up to its farthest one. So a small file can ask for
    more memory than there is, which ends the process that reads it. That is why another process does.
    """

    def __init__(self, path: Path, *, upload: bool) -> None:
        folder = Path(mkdtemp(prefix="cryptosent-"))
        weakref.finalize(self, rmtree, folder, ignore_errors=True)
        limits = [MAX_UPLOAD_MEMORY, streams.MAX_UPLOAD_UNPACKED] if upload else []
        arguments = map(str, [Path(__file__).with_name("sheets_to_csv.py"), path.absolute(), folder, *limits])
        seconds = _GLANCE_SECONDS if streams.is_glance() else MAX_UPLOAD_SECONDS if upload else None
        with processes.start("-P", *arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
            try:
                output = child.communicate(timeout=seconds)[0]
            except subprocess.TimeoutExpired:
                output = b""
                if streams.is_glance():
                    raise streams.SeenEnough from None
            finally:
                child.kill()
        if not output:
            raise FileError("The workbook is too large to be read. Save the sheet as CSV and import that.")
        reply = json.loads(output)
        if "error" in reply:
            raise FileError(f"The workbook cannot be read ({reply['error']}). Save the sheet as CSV.")
        self.files = {name: folder / f"{index}.csv" for index, name in enumerate(reply["sheets"])}
