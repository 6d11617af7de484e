"""Lays out a sentiment tree for drawing: words along the bottom, each phrase above its two parts."""

from typing import Any, NamedTuple

from apps.teaching.models import LEVELS

_RISE, _MARGIN, _CHARACTER = 36, 24, 8  # pixels
_SIGNS = {-2: "−−", -1: "−", 0: "0", 1: "+", 2: "++"}


class Node(NamedTuple):
    x: int
    y: int
    phrase: str
    level: int
    score: float
    children: list["Node"]

    @property
    def sign(self) -> str:
        return _SIGNS[self.level]

    @property
    def name(self) -> str:
        return dict(LEVELS)[self.level]

    @property
    def word(self) -> str:
        return "¶" if self.phrase == "\n" else self.phrase if len(self.phrase) <= 20 else self.phrase[:19] + "…"


class Drawing(NamedTuple):
    width: int
    height: int
    nodes: list[Node]  # The root is last.


def draw(tree: dict[str, Any], text: str) -> Drawing:
    floor = _MARGIN + _RISE * _height(tree)
    nodes: list[Node] = []
    edge = 0

    def place(part: dict[str, Any]) -> Node:
        nonlocal edge
        children = [place(child) for child in part.get("children", ())]
        node = Node(0, floor, text[part["start"] : part["end"]], part["level"], part["score"], children)
        if children:
            left, right = children
            node = node._replace(x=(left.x + right.x) // 2, y=min(left.y, right.y) - _RISE)
        else:
            room = max(36, _CHARACTER * len(node.word) + 12)
            node, edge = node._replace(x=edge + room // 2), edge + room
        nodes.append(node)
        return node

    place(tree)
    return Drawing(edge, floor + 2 * _MARGIN, nodes)


def _height(tree: dict[str, Any]) -> int:
    return 1 + max(map(_height, tree["children"])) if "children" in tree else 0
