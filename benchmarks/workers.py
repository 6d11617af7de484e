"""Scoring a backlog with one worker process and with two.

python -m benchmarks.workers FILE.jsonl.gz      (on PostgreSQL if DATABASE_URL and REDIS_URL are set)
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.installation import Installation

STORE = """
from itertools import islice
from pathlib import Path
from apps.documents import intake
from apps.documents.files.reading import read_documents
from apps.documents.models import Source
from apps.documents.records import Record
records = (row for row in read_documents(Path({file!r})) if isinstance(row, Record))
source = Source.objects.create(name="benchmark")
while some := list(islice(records, 2000)):
    print(intake.store(source, some))
"""
FORGET = "from apps.sentiment.models import ScoredParcel; ScoredParcel.objects.all().delete()"
# A real worker has its model loaded long before, so the clock starts once each is ready.
WORK = """
import time
from apps.sentiment import editions
from apps.sentiment.writing import scoring
editions.reader_for(editions.wanted()).read(["warm up"])
print(flush=True)
input()
scoring.score_pending()
print(flush=True)
"""


def main(file: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as service:
        documents = sum(map(int, service.run("shell", "-v0", "-c", STORE.format(file=str(file))).stdout.split()))
        rates = {}
        for count in (1, 2):
            service.run("shell", "-c", FORGET)
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
            workers = [service.start("shell", "-v0", "-c", WORK, **pipes) for _ in range(count)]
            for worker in workers:
                worker.stdout.readline()
            started = time.perf_counter()
            for worker in workers:
                worker.stdin.write(b"\n")
            for worker in workers:
                worker.stdout.readline()
            rates[count] = documents / (time.perf_counter() - started)
            print(f"{count} at once: {rates[count]:7.0f} documents/s {rates[count] / rates[1]:5.2f}x")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
