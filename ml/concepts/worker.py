"""What a child process runs. Functions go by name, so that the parent need not import their libraries."""

from pkgutil import resolve_name
from typing import Any

import orjson

FUNCTIONS = {"topics": "ml.concepts.topics:find_topics", "causality": "ml.concepts.causality:analyse"}


def run(name: str, arguments: tuple[Any, ...]) -> bytes:
    return orjson.dumps(resolve_name(FUNCTIONS[name])(*arguments))
