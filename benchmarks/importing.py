"""From a file to a served series, beside a pandas loop that only scores. Both are whole commands, start-up included.

python -m benchmarks.importing FILE.jsonl.gz      (on PostgreSQL if DATABASE_URL and REDIS_URL are set)
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.support.installation import Installation

PANDAS = """
import sys
import pandas as pd
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer
frame = pd.read_json(sys.argv[1], lines=True).reindex(columns=["title", "text"]).fillna("").astype(str)
texts, analyzer = (frame["title"] + " " + frame["text"]).str.strip(), SentimentIntensityAnalyzer()
for name in ("neg", "neu", "pos", "compound"):
    frame[name] = texts.apply(lambda text: analyzer.polarity_scores(text)[name])
print(len(frame))
"""
SIZE = """
from django.db import connection
from apps.core import sql
on_sqlite = "page_count * page_size FROM pragma_page_count, pragma_page_size"
query = "pg_database_size(current_database())" if sql.is_postgres() else on_sqlite
print(sql.rows(f"SELECT {query}")[0][0])
"""


def once(file: Path) -> tuple[float, float, float]:
    """Rows a second for pandas and for the import, and bytes stored a document."""
    started = time.perf_counter()
    rows = int(subprocess.run([sys.executable, "-c", PANDAS, file], capture_output=True, check=True).stdout)
    plain = rows / (time.perf_counter() - started)
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as service:
        empty = int(service.run("shell", "-v0", "-c", SIZE).stdout)
        started = time.perf_counter()
        added = int(re.findall(r"(\d+) added", service.run("import_documents", file).stdout)[0])
        ours = rows / (time.perf_counter() - started)
        size = int(service.run("shell", "-v0", "-c", SIZE).stdout) - empty
    return plain, ours, size / added


def main(file: Path) -> None:
    plain, ours, size = map(median, zip(*(once(file) for _ in range(3)), strict=True))
    print(f"pandas and VADER {plain:7.0f} rows/s")
    print(f"import_documents {ours:7.0f} rows/s {ours / plain:5.1f}x, {size:.0f} bytes stored a document")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
