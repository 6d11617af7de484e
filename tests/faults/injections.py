"""The faults. Each starts some work, strikes at a seeded moment, and says where; None if the work was over by then."""

import signal
import threading
import time
from contextlib import suppress

import psutil
from celery import Celery
from redis import Redis

from tests.faults import disk
from tests.faults.servers import family, send
from tests.support.installation import eventually

FAULTS = (
    *("kill_collection", "kill_import", "kill_upload", "kill_undo", "kill_rescoring", "kill_training", "kill_web"),
    *("two_schedulers", "edit_during_import", "disk_full"),
)
HOSTED_FAULTS = ("redis_flush", "redis_restart", "redis_freeze", "postgres_restart", "deliver_twice")
ON_REQUEST = ("disk_full_upload",)

_OF_A_FILE = "SELECT 1 FROM documents_parcel JOIN documents_import run ON run.id = brought_by_id"
STAGES = {
    "storing": f"{_OF_A_FILE} WHERE finished_at IS NULL",
    "scoring": f"{_OF_A_FILE} WHERE finished_at IS NOT NULL",
    "publishing": f"{_OF_A_FILE} JOIN sentiment_scoredparcel ON parcel_id = documents_parcel.id WHERE batch_id > 0",
}
UPLOADING = "SELECT 1 FROM uploads_upload WHERE state = 'running'"
UNDO_STAGES = {
    "taking back": "SELECT 1 FROM documents_parcel WHERE withdrawal_id > 0",
    "publishing": "SELECT 1 FROM sentiment_batch WHERE kind = 'withdrawal' AND visible_at IS NULL",
}
RESCORING = "SELECT 1 FROM sentiment_batch WHERE visible_at IS NULL AND to_rescore > 0"


class Injector:
    def __init__(self, deployment, workload, random):
        self.deployment, self.work, self.random = deployment, workload, random

    def kill_collection(self):
        self.work.collect()
        if self.work.archive.asked.wait(60):
            time.sleep(self.random.uniform(0, 0.04))
            return self._kill("collector")

    def kill_import(self):
        importer, stage = self._busy()
        send(family(importer))
        return stage and f"{stage}, with {self._kill('worker', 'worker-2')}"

    def kill_upload(self):
        self.work.upload_file()
        if self._catch(UPLOADING):
            return self._kill("worker", "worker-2")

    def kill_undo(self):
        self.work.import_file()
        self.work.finish()
        self.work.post()
        undoing, stage = self.work.undo_import(), self.random.choice(list(UNDO_STAGES))
        if self._catch(UNDO_STAGES[stage], lambda: undoing.poll() is not None):
            send(family(undoing))
            return f"{stage}, with {self._kill('worker', 'worker-2')}"

    def kill_rescoring(self):
        self.work.import_file()
        self.work.finish()
        self.work.post()
        self.work.edit_lexicon()
        if self._catch(RESCORING):
            return self._kill("worker", "worker-2")

    def kill_training(self):
        self.work.forecast()
        self.work.finish()
        service = self.deployment.services.get("trainer") or self.deployment.services["up"]

        def training():
            with suppress(psutil.Error):
                return next((one for one in family(service.process) if "--forecasts-only" in one.cmdline()), None)

        self.deployment.sql("DELETE FROM core_jobstate WHERE name = 'train'")
        self._offer("train", "train")
        child, seconds = eventually(training), self.random.uniform(1, 8)
        # Or the schedule would at once train again, at a cost in time that proves nothing more.
        self.deployment.sql("INSERT INTO core_jobstate VALUES ('train', CURRENT_TIMESTAMP, NULL, '')")
        with suppress(psutil.NoSuchProcess):
            while sum(child.cpu_times()[:2]) < seconds and child.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.1)
            if child.status() != psutil.STATUS_ZOMBIE:
                victim = self._kill("trainer") if self.random.random() < 0.5 else child.kill() or "the training alone"
                assert not psutil.wait_procs([child], 30)[1], "the training outlived its worker"
                return f"after {seconds:.0f} CPU seconds, {victim}"

    def kill_web(self, level=None):
        self.work.post()
        time.sleep(self.random.uniform(0.1, 1.5))
        return self._kill("web", level=level)

    def two_schedulers(self):
        second = self.deployment.service("beat-2" if self.deployment.hosted else "loop-2").start()
        try:
            time.sleep(2)
            self._everything()
            time.sleep(5)
        finally:
            second.stop()
        return "throughout"

    def edit_during_import(self):
        _, stage = self._busy()
        self.work.edit_lexicon()
        return stage

    def disk_full_upload(self):
        self.work.upload_file()
        if self._catch(UPLOADING):
            with disk.full(self.deployment.data, room=self.random.choice([0, 50_000])):
                time.sleep(20)  # several attempts
            return "importing"

    def disk_full(self):
        _, stage = self._busy()
        with disk.full(self.deployment.data, room=self.random.choice([0, 50_000, 500_000])):
            self.work.edit_lexicon()
            self.work.forecast()
            time.sleep(self.random.uniform(4, 8))
        return stage

    def redis_flush(self):
        _, stage = self._busy()
        for _ in range(3):
            self._redis().flushall()
            time.sleep(self.random.uniform(0, 0.5))
        return stage

    def redis_restart(self):
        _, stage = self._busy()
        self.deployment.redis.stop()
        try:
            self._require_reads()
            time.sleep(self.random.uniform(0, 6))
        finally:
            self.deployment.redis.start()
        return stage

    def redis_freeze(self):
        """It keeps its connections and answers nothing."""
        _, stage = self._busy()
        self.deployment.redis.process.send_signal(signal.SIGSTOP)
        try:
            self._require_reads()
            time.sleep(self.random.uniform(0, 8))
        finally:
            self.deployment.redis.process.send_signal(signal.SIGCONT)
        return stage

    def postgres_restart(self):
        self.work.forecast()
        _, stage = self._busy()
        how = self.random.choice([signal.SIGINT, signal.SIGQUIT, signal.SIGKILL])
        self.deployment.postgres.stop(how)
        time.sleep(self.random.uniform(0, 3))
        self.deployment.postgres.start()
        return stage and f"{stage}, by {how.name}"

    def deliver_twice(self):
        """Every message pushed to a queue is pushed again, byte for byte."""
        client, copies, done = self._redis(), [], "the end"

        def copy(monitor):
            for seen in monitor.listen():
                name, *rest = seen["command"].split(" ", 2)
                if name == "ECHO":
                    return
                if name == "LPUSH":
                    copies.append(client.rpush(*rest))

        with client.monitor() as monitor:
            copier = threading.Thread(target=copy, args=[monitor], daemon=True)
            copier.start()
            self._everything(meanwhile=lambda: self._offer("forecast", "default"))
            client.echo(done)
            copier.join()
        return copies and f"{len(copies)} messages"

    def _busy(self):
        """Start documents coming by every way, and wait for a stage of the import."""
        stage = self.random.choice(list(STAGES))
        importer = self.work.import_file()
        self.work.collect()
        self.work.post()
        return importer, stage if self._catch(STAGES[stage], lambda: importer.poll() is not None) else None

    def _everything(self, meanwhile=lambda: None):
        self.work.forecast()
        self._busy()
        self.work.edit_lexicon()
        for _ in range(5):
            meanwhile()
            time.sleep(0.3)
        self.work.finish()

    def _catch(self, query, is_over=lambda: False):
        """Return at a moment when the query has a row."""
        delay, deadline = self.random.uniform(0, 0.05), time.monotonic() + 40
        while not self.deployment.sees(query):
            if is_over() or time.monotonic() > deadline:
                return False
            time.sleep(0.02)
        time.sleep(delay * self.random.choice([0, 1]))
        return True

    def _kill(self, *names, level=None):
        """SIGKILL whole services, as when a container dies, or one level of their processes, as memory runs out."""
        services = self.deployment.services
        level = level or self.random.choice(["all", "parent", "children"])
        members = [family(services[name].process) for name in (names if self.deployment.hosted else ["up"])]
        for parent, *children in filter(None, members):
            direct = [child for child in children if _parent_of(child) == parent.pid]
            send({"all": [parent, *children], "parent": [parent], "children": direct}[level])
        if level == "parent" or not self.deployment.hosted:
            old = [one for group in members for one in group[level == "children" :]]
            try:
                eventually(lambda: not any(map(_is_alive, old)), 30)
            except AssertionError:
                left = [one.cmdline()[-6:] for one in old if _is_alive(one)]
                raise AssertionError(f"processes outlived their parent: {left}") from None
            finally:
                send(old)
        return f"{level} of {' and '.join(names) if self.deployment.hosted else 'up'}"

    def _require_reads(self):
        url, graphql = self.deployment.installation.url, '{ coin(symbol: "BTC") { sentiment { mean } } }'
        reads = [*("coins", "sentiment?coins=BTC", "documents?q=bitcoin", "forecasts?coins=BTC"), f"{url}/healthz"]
        for path in reads * 2:
            assert self.work.request("GET", path), f"{path} failed without Redis"
        reply = self.work.request("POST", f"{url}/graphql", json={"query": graphql})
        assert reply and "errors" not in reply, "GraphQL failed without Redis"
        assert "cryptosent_redis_up 0" in self.work.api.get(f"{url}/metrics").text

    def _redis(self):
        return Redis.from_url(self.deployment.installation.env["REDIS_URL"])

    def _offer(self, job, queue):
        """Send the message that beat would send within a minute."""
        if self.deployment.hosted:
            with Celery(broker=self.deployment.installation.env["REDIS_URL"], set_as_current=False) as app:
                app.send_task("run_job", [job], queue=queue)


def _parent_of(process):
    with suppress(psutil.NoSuchProcess):
        return process.ppid()


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
