"""What users and sources send, and a ledger of all that the service accepted."""

import json
import math
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import httpx

from tests.mocks.reddit import ArcticShift
from tests.mocks.server import MOODS, TOPICS, Post, now
from tests.support.installation import eventually

DAY = timedelta(days=1)
DAYS = 360
"""Documents and prices lie within this many days before today."""
PARTS = 4
"""Files in an import. Each is stored in a transaction of its own, so half an import can be told from a whole one."""
COLLECTED, POSTED, IMPORTED = "reddit", "news", "forum"
"""Each way in has a kind of its own, by which the series tell them apart."""

# A regression is put in service because it needs no TensorFlow. The daily training waits until a fault asks for it.
SET_UP = """
from datetime import timedelta
from django.core.management import call_command
from apps.core import clock
from apps.core.models import JobState
from apps.documents.models import Source
from apps.forecasts import history, versions
Source.objects.all().delete()
config = dict(subreddit="Bitcoin", history_days={days}, url={url!r})
often = timedelta(seconds=2)
Source.objects.create(name="archive", kind="reddit", collector="arctic_shift", config=config, poll_every=often)
call_command("import_prices", {prices!r}, "--coin", "BTC")
versions.train_on(history.load("price"), kind="regression")
JobState.objects.create(name="train", finished_at=clock.now())
call_command("create_key", "faults", "--scope", "admin")
from apps.accounts.models import ApiKey
ApiKey.objects.update(rate_limit=100_000)
"""
UPLOAD = """
from django.core.files import File
from apps.uploads import job, models, stored_files
upload = models.Upload(options=dict(source="files", kind="forum"))
stored_files.receive(upload, File(open({file!r}, "rb"), "upload.jsonl"))
job.queue(upload)
"""


class Archive(ArcticShift):
    def __init__(self):
        super().__init__()
        self.asked = threading.Event()

    def answer(self, request):
        reply = super().answer(request)
        if request.path.endswith("search") and len(reply["data"]) == 100:
            self.asked.set()
        return reply


class Workload:
    def __init__(self, deployment, *, seed, file_size):
        self.deployment, self.file_size = deployment, file_size
        self.random = random.Random(seed)
        self.first_day = now().replace(hour=0, minute=0, second=0) - DAYS * DAY
        self.round = 0
        self.accepted = {COLLECTED: {}, POSTED: {}, IMPORTED: {}}
        """By kind, the time of each text."""
        self.lexicon_version, self.price_days, self.forecasts_due = 1, 0, set()
        self.server_errors = []
        self._tasks, self._markers, self._imported = [], [], []

        self.archive = deployment.enter_context(Archive())
        self._pool = deployment.enter_context(ThreadPoolExecutor(8))
        script = SET_UP.format(days=DAYS + 1, url=self.archive.url, prices=str(self._prices(200)))
        self.key = deployment.run("shell", "-v0", "-c", script).stdout.split()[-1]
        self.api = deployment.enter_context(deployment.installation.client(self.key))

    def finish(self):
        """Wait until all that was begun has been accepted."""
        while self._tasks:
            self._tasks.pop().result()
        self.round += 1

    def request(self, method, path, **options):
        """The reply, or None where a client should try again."""
        with suppress(httpx.TransportError):
            response = self.api.request(method, path, **options)
            if response.status_code == 500:
                self.server_errors.append(f"{method} {path}")
            if response.status_code < 500:
                return response.raise_for_status().json()

    def insist(self, method, path, **options):
        return eventually(lambda: self.request(method, path, **options), 180)

    def collect(self):
        """Three pages of new posts. `archive.asked` is set when the collector has fetched a full one."""
        self.archive.asked.clear()
        start, posts = self.first_day + self.round * DAY, self.archive.posts
        made = [
            Post(len(posts) + at + 1, start + timedelta(minutes=5 * at), text, f"user{at % 50}")
            for at, text in enumerate(self._texts(COLLECTED, 250))
        ]
        self.archive.posts = posts + made
        self.accepted[COLLECTED] |= {post.text: post.time for post in made}

    def post(self):
        def send(rows):
            for at in range(0, len(rows), 25):
                self.insist("POST", "documents", json={"source": "posted", "documents": rows[at : at + 25]})
                self._accept(POSTED, rows[at : at + 25])
                time.sleep(0.3)

        self._begin(send, self._rows(POSTED, 200))

    def import_file(self):
        """Returns the first attempt's process. Like an operator, it tries again until the import says it is done."""
        rows, paths = self._files(PARTS)
        self._imported = rows
        command = ["import_documents", *paths, "--source", "files", "--kind", IMPORTED]

        def persist(attempt):
            self._repeat_failed(attempt, command)
            self._accept(IMPORTED, rows)

        first = self._start(command)
        self._begin(persist, first)
        return first

    def undo_import(self):
        """Take back the newest import that added anything. Returns the first attempt's process."""
        newest = next(row["id"] for row in self.insist("GET", "imports")["results"] if row["added"] == self.file_size)
        rows, command = self._imported, ["undo_import", newest]

        def persist(attempt):
            self._repeat_failed(attempt, command)
            for row in rows:
                del self.accepted[IMPORTED][row["text"]]

        first = self._start(command)
        self._begin(persist, first)
        return first

    def upload_file(self):
        rows, (path,) = self._files(1)
        self._begin(self.deployment.run, "shell", "-v0", "-c", UPLOAD.format(file=str(path)))
        self._accept(IMPORTED, rows)

    def edit_lexicon(self):
        """Give a new valence to the word that marks the newest file's documents."""
        change = {"term": self._markers[-1], "valence": round(self.random.uniform(-4, 4), 3)}

        def edit():
            self.insist("POST", "lexicon/versions", json={"changes": [change]})
            self.lexicon_version += 1

        self._begin(edit)

    def forecast(self):
        """A new close, and two commands that race each other and the schedule to forecast the next day."""
        command = ["import_prices", self._prices(self.price_days + 1), "--coin", "BTC"]
        self.forecasts_due.add(f"{self.first_day + self.price_days * DAY:%Y-%m-%d}")

        def issue():
            self._repeat_failed(self._start(command), command)
            for attempt in [self._start(["forecast"]), self._start(["forecast"])]:
                self._repeat_failed(attempt, ["forecast"])

        self._begin(issue)

    def _begin(self, *call):
        self._tasks.append(self._pool.submit(*call))

    def _start(self, command):
        with (self.deployment.logs / "commands.log").open("a") as log:
            return self.deployment.installation.start(*command, stdout=log, stderr=subprocess.STDOUT)

    def _repeat_failed(self, attempt, command):
        deadline = time.monotonic() + 240
        while attempt.wait(240):
            assert time.monotonic() < deadline, f"`{command[0]}` keeps failing"
            time.sleep(2)
            attempt = self._start(command)

    def _accept(self, kind, rows):
        self.accepted[kind] |= {row["text"]: row["published_at"] for row in rows}

    def _texts(self, kind, count, marker=""):
        """Each differs from all others, though one in ten is near enough to the one before to be its copy."""
        topics = TOPICS.split()
        for at in range(count):
            if at % 10 != 9:
                coin, mood = self.random.choice(["Bitcoin", "Ethereum", "Solana"]), self.random.choice(MOODS)
                story = f"{coin} {mood} {marker} on the {' '.join(self.random.sample(topics, 10))}"
            yield " ".join(f"{story} {kind}{self.round}x{at}".split())

    def _rows(self, kind, count, marker=""):
        """On this round's day and the two after, which later rounds revise."""
        start = self.first_day + self.round * DAY
        times = sorted(start + timedelta(seconds=self.random.randrange(3 * 86400)) for _ in range(count))
        return [
            {"id": text.split()[-1], "published_at": str(time), "text": text, "author": f"u{at % 400}", "kind": kind}
            for at, (time, text) in enumerate(zip(times, self._texts(kind, count, marker), strict=True))
        ]

    def _files(self, count):
        self._markers.append("zor" + "".join(self.random.choices("bdfgklmnaeiou", k=8)))
        rows = self._rows(IMPORTED, self.file_size, self._markers[-1])
        paths = [self.deployment.logs / f"part-{part}.jsonl" for part in range(count)]
        for part, path in enumerate(paths):
            path.write_text("".join(json.dumps(row) + "\n" for row in rows[part::count]))
        return rows, paths

    def _prices(self, days):
        self.price_days, walk, level, lines = days, random.Random(0), 10.0, ["date,close"]
        for day in range(days):
            level += walk.gauss(0, 0.02)
            lines.append(f"{self.first_day + day * DAY:%Y-%m-%d},{math.exp(level):.2f}")
        path = self.deployment.logs / "prices.csv"
        path.write_text("\n".join(lines))
        return path
