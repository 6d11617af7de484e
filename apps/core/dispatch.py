"""Work that waits on other machines runs in threads, so that a slow one holds up no other."""

import logging
import threading
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Generic, TypeVar

from django.conf import settings
from django.db import Error, connection

logger = logging.getLogger(__name__)
Key = TypeVar("Key", bound=Hashable)


class Dispatcher(Generic[Key]):
    """Runs `work(key)`, once at a time for each key. A thread holds a database connection, so they are few."""

    def __init__(self, name: str, work: Callable[[Key], object]) -> None:
        self.name, self.work = name, work
        self.threads: dict[Key, threading.Thread] = {}

    def start(
        self, waiting: Iterable[Key], admits: Callable[[Key, Collection[Key]], bool] = lambda key, running: True
    ) -> list[threading.Thread]:
        """Start as many as fit, in order, and return all running threads without waiting for them."""
        self.threads = {key: thread for key, thread in self.threads.items() if thread.is_alive()}
        for key in waiting:
            if key not in self.threads and len(self.threads) < settings.THREADS and admits(key, self.threads):
                # A daemon if its starter is one: the job loop need not wait for it when it stops, but a command does.
                self.threads[key] = threading.Thread(target=self._run, args=[key], name=self.name)
                self.threads[key].start()
        return list(self.threads.values())

    def _run(self, key: Key) -> None:
        try:
            self.work(key)
        except Error as error:
            # Its message may quote a row, such as a webhook's URL.
            logger.error("A %s thread could not use the database: %s", self.name, type(error).__name__)
        finally:
            connection.close()
