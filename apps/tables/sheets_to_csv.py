"""The script that `workbooks` runs: WORKBOOK FOLDER [MOST_MEMORY MOST_FILE_BYTES]. It prints what it has saved."""

import csv
import json
import sys
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

MAX_SHEETS = 100


def spelled(cell: Any) -> Any:
    # A workbook has only floats. Past 2**53 the exponent stays, as the sign that an id has lost digits.
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell


def save_sheets(path: Path, folder: Path) -> list[str]:
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        names = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ][:MAX_SHEETS]
        for index, name in enumerate(names):
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            with (folder / f"{index}.csv").open("w", encoding="utf-8", errors="replace", newline="") as target:
                if sheet.height:
                    csv.writer(target).writerows(map(spelled, row) for row in sheet.iter_rows())
    return names


def main(path: str, folder: str, *limits: str) -> None:
    if limits:
        import resource

        for kind, most in zip((resource.RLIMIT_DATA, resource.RLIMIT_FSIZE), map(int, limits), strict=True):
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard))
    try:
        reply: dict[str, Any] = {"sheets": save_sheets(Path(path), Path(folder))}
    except CalamineError as error:
        reply = {"error": str(error)[:200]}
    sys.stdout.write(json.dumps(reply))


if __name__ == "__main__":
    main(*sys.argv[1:])
