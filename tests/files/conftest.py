import orjson
import pytest
import xlsxwriter


@pytest.fixture
def write(tmp_path):
    """Save text, bytes, or a list of objects as JSON Lines."""

    def save(content, name="file.txt"):
        if isinstance(content, list):
            content = b"".join(orjson.dumps(row) + b"\n" for row in content)
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    """Save sheets, given by name as lists of rows."""

    def save(**sheets):
        with xlsxwriter.Workbook(path := tmp_path / "workbook", {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return path

    return save
