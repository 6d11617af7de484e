import asyncio
from concurrent.futures import ThreadPoolExecutor


def run(coroutine):
    """In a thread of its own: once a browser test has run, Playwright's event loop holds this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()
