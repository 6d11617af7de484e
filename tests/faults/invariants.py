"""What must hold after any fault. Each check yields the ways in which it does not."""

import threading
import time
from collections import Counter

from apps.core import clock
from tests.faults.workload import COLLECTED, DAY, DAYS, IMPORTED
from tests.mocks.server import now

# Work that the service owes. The parcels of a dead import are not: they wait to be discarded.
OWED = """SELECT 1 FROM documents_parcel LEFT JOIN documents_import run ON run.id = brought_by_id
    WHERE documents <> '[]' AND (run.id IS NULL OR finished_at IS NOT NULL)
    UNION ALL SELECT 1 FROM sentiment_batch WHERE visible_at IS NULL
    UNION ALL SELECT 1 FROM uploads_upload WHERE state IN ('queued', 'running')"""


class Invariants:
    def __init__(self, deployment, workload):
        self.deployment, self.workload = deployment, workload
        self.reads = 0
        self._forecasts, self._vintages, self._partial = {}, {}, []
        self._stop = threading.Event()
        reader = threading.Thread(target=self._read, daemon=True)
        reader.start()
        deployment.callback(reader.join)
        deployment.callback(self._stop.set)

    def _query(self, **more):
        first = self.workload.first_day
        return {"coins": "MARKET", "from": first.date(), "to": (first + (DAYS - 1) * DAY).date(), **more}

    def _series(self, **more):
        return self.workload.insist("GET", "sentiment", params=self._query(**more))["results"]

    def _read(self):
        while not self._stop.wait(0.4):
            if reply := self.workload.request("GET", "sentiment", params=self._query(kinds=IMPORTED)):
                self.reads += 1
                if part := sum(row["raw_volume"] or 0 for row in reply["results"]) % self.workload.file_size:
                    self._partial.append(part)

    def recovery(self, seconds=180):
        """The service catches up with no help. It comes first, since `check_series` would finish the work itself."""
        deadline = time.monotonic() + seconds
        while (behind := self._behind()) and time.monotonic() < deadline:
            time.sleep(0.3)
        if behind:
            yield f"after {seconds} s, {behind}"
        # A rewrite is visible from the next whole second.
        time.sleep(1.3)

    def _behind(self):
        sees, work = self.deployment.sees, self.workload
        archive = "SELECT id FROM documents_source WHERE name = 'archive'"
        collected = f"SELECT count(*) FROM documents_document WHERE source_id = ({archive})"
        if not sees(f"SELECT 1 WHERE ({collected}) >= {len(work.accepted[COLLECTED])}"):
            return "the collector has not brought every post"
        edition = "SELECT 1 FROM sentiment_batch JOIN sentiment_edition e ON e.id = edition_id WHERE visible_at > 0"
        if not sees(f"{edition} AND lexicon_version = {work.lexicon_version}"):
            return "the series are not under the newest lexicon"
        if not sees(f"SELECT 1 WHERE NOT EXISTS ({OWED})"):
            return "work is still pending"

    def counts(self):
        """The API counts each accepted document once, on its day."""
        for kind, times in self.workload.accepted.items():
            expected = Counter(str(time)[:10] for time in times.values())
            served = Counter({row["start"][:10]: row["raw_volume"] or 0 for row in self._series(kinds=kind)})
            if lost := (expected - served).total():
                yield f"{lost} {kind} documents are missing from the series"
            if extra := (served - expected).total():
                yield f"{extra} {kind} documents too many are in the series"

    def documents(self):
        """The database holds each accepted text once, and no other."""
        texts = self.deployment.sql("SELECT title || text FROM documents_document WHERE withdrawn_at IS NULL")
        stored = Counter(text for (text,) in texts)
        expected = Counter(text for texts in self.workload.accepted.values() for text in texts)
        if lost := (expected - stored).total():
            yield f"{lost} accepted documents are lost"
        if extra := (stored - expected).total():
            yield f"{extra} documents are stored twice, or were never accepted"

    def buckets(self, *, rescore):
        check = self.deployment.run("check_series", *["--keep-scores"] * (not rescore), check=False)
        if check.returncode:
            yield f"check_series: {check.stderr.strip()}"

    def forecasts(self):
        """Each day that was due has one forecast, and it is the one first seen."""
        rows = self.deployment.sql(
            "SELECT start, id, issued_at, model, p_up, quantiles FROM forecasts_forecast WHERE horizon = '1d'"
        )
        rows = [(clock.from_epoch(start).date(), *forecast) for start, *forecast in rows]
        for day, *forecast in rows:
            if self._forecasts.setdefault(str(day), forecast) != forecast:
                yield f"the forecast for {day} was issued twice"
        for day in sorted({*self.workload.forecasts_due, *self._forecasts} - {str(row[0]) for row in rows}):
            yield f"there is no forecast for {day}"

    def replies(self):
        """No reader saw part of an import or an undo, or an internal error."""
        while self._partial:
            yield f"a reader saw {self._partial.pop()} documents of an import"
        while self.workload.server_errors:
            yield f"{self.workload.server_errors.pop()} answered 500"

    def vintages(self):
        """What was served after the previous check is still served `as_of` then."""
        for moment, reply in self._vintages.items():
            if self._series(as_of=moment) != reply:
                yield f"as_of={moment} has changed"
        moment = now().isoformat()
        self._vintages = {moment: self._series(as_of=moment)}

    def quick(self):
        return [*self.counts(), *self.forecasts(), *self.replies(), *self.vintages()]

    def thorough(self, *, rescore):
        return [*self.documents(), *self.buckets(rescore=rescore)]
