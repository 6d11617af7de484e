"""Work that waits on other machines runs in threads, so that a slow one holds up no other."""

import logging
import threading
from collections.abc import Callable, Collection, Hashable, Iterable
from contextlib import closing
from typing import Generic, TypeVar

from django.conf import settings
from django.db import Error, connection

logger = logging.getLogger(__name__)
Key = TypeVar("Key", bound=Hashable)


class Dispatcher(Generic[Key]):
    """Runs `work(key)`, once at a time for each key. A thread holds a database connection, so they are few."""

    def __init__(
        self,
        name: str,
        work: Callable[[Key], object],
        admits: Callable[[Key, Collection[Key]], bool] = lambda key, running: True,
    ) -> None:
        self.name, self.work, self.admits = name, work, admits
        self.waiting: list[Key] = []
        self._running: dict[Key, threading.Thread] = {}
        self._lock = threading.Lock()

    def start(self, keys: Iterable[Key]) -> list[threading.Thread]:
        """Start as many as fit, in order; the rest follow as those end. Returns the threads without waiting."""
        keys = list(keys)
        with self._lock:
            self.waiting = [key for key in keys if key not in self._running]
            while len(self._running) < settings.THREADS and (key := self._next()) is not None:
                # A daemon if its starter is one: the job loop need not wait for it when it stops, but a command does.
                thread = threading.Thread(target=self._run, args=[key], name=self.name)
                thread.start()
                self._running[key] = thread
            return list(self._running.values())

    def _next(self) -> Key | None:
        key = next((key for key in self.waiting if self.admits(key, self._running)), None)
        if key is not None:
            self.waiting.remove(key)
        return key

    def _run(self, key: Key | None) -> None:
        while key is not None:
            try:
                with closing(connection):
                    self.work(key)
            except Error as error:
                # Its message may quote a row, such as a webhook's URL.
                logger.error("A %s thread could not use the database: %s", self.name, type(error).__name__)
            except Exception:
                logger.exception("A %s thread failed", self.name)
            with self._lock:
                thread = self._running.pop(key)
                if (key := self._next()) is not None:
                    self._running[key] = thread
