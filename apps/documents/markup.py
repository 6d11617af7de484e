"""Text without its HTML."""

from selectolax.lexbor import LexborHTMLParser

MAX_HTML_CHARS = 100_000
_BLOCKS = "p, br, hr, div, li, dt, dd, td, th, blockquote, pre, figcaption, section, article, h1, h2, h3, h4, h5, h6"


def plain(html: str | None, *, drop: str = "script, style") -> str:
    """The text of some HTML, a line to a block. Inline tags add no space, since `#<span>tag</span>` is one word."""
    tree = LexborHTMLParser((html or "")[:MAX_HTML_CHARS])
    for node in tree.css(drop):
        node.decompose(recursive=False)
    for node in tree.css(_BLOCKS):
        node.insert_before("\n")
        node.insert_after("\n")
    lines = (" ".join(line.split()) for line in (tree.body.text() if tree.body else "").splitlines())
    return "\n".join(filter(None, lines))
