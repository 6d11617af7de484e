"""Threads for one kind of request, shared fairly among clients."""

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar
from weakref import WeakValueDictionary

Result = TypeVar("Result")


class Pool:
    """A client has at most `each` calls running or queued for a thread. Its others wait behind other clients'."""

    def __init__(self, name: str, *, threads: int, each: int) -> None:
        self._executor, self._each = ThreadPoolExecutor(threads, name), each
        self._turns: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    async def run(self, client: Hashable, function: Callable[..., Result], *arguments: Any) -> Result:
        async with self._turns.setdefault(client, asyncio.Semaphore(self._each)):
            return await asyncio.get_running_loop().run_in_executor(self._executor, function, *arguments)
