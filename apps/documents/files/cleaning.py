"""An exported text as its reader saw it."""

import codecs
import html
import re

from apps.documents.markup import plain

ODD_STARTS = ("b'", 'b"', "ONLY AVAILABLE")

EMPTY_CELLS = frozenset(["nan", "NaN", "NULL", "null", "None", "NA", "N/A", "#N/A", "\\N", "#NAME?", "#VALUE!"])

# One that was cut short has lost its closing quote, and is known by an escape.
_BYTES = re.compile(r"""b(['"])(?:([ -~]*)\1|(?=.*\\x[0-9a-f]{2})([ -~]*))""")
_CODE_POINT = re.compile(r"<U\+((?!0000>|D[89A-F])[0-9A-F]{4}|000[1-9A-F][0-9A-F]{4})>")  # as R writes them on Windows
_CDATA = re.compile(r"<!\[CDATA\[(.*)\]\]>", re.DOTALL)
_ESCAPE = re.compile(rb"""\\(?:x[0-9a-f]{2}|[nrt'"\\])""")
# A known tag, whole. People write "a <b" and "<rant>" too.
_TAG = re.compile(
    r"</?(?:p|br|hr|div|span|a|b|i|u|s|em|strong|ul|ol|li|h[1-6]|img|font|table|tr|td|blockquote|figure|pre|code|sup"
    r"|article|section|iframe|figcaption)"
    r"""(?:\s*/?>|\s+[\w-]+=["'\w])""",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#?\w{2,8};")
_CUT_MARK = re.compile(r"\[(?:\+?[0-9]+ (?:chars|characters|symbols)|…|\.\.\.)\]$")
_KEPT_BACK = re.compile(r"ONLY AVAILABLE IN [A-Z ]+ PLANS")


def may_be_unclean(text: str) -> bool:
    return "<" in text or text.endswith("]") or text.startswith(ODD_STARTS)


def as_seen(text: str) -> str | None:
    """Without Python's `b'...'` spelling, HTML and a vendor's mark of where it cut. None if it has none of them."""
    text, changed = text.strip().replace("\r\n", "\n"), False
    if text.startswith("b") and (spelled := _BYTES.fullmatch(text)):
        raw = _ESCAPE.sub(lambda escape: codecs.escape_decode(escape[0])[0], (spelled[2] or spelled[3] or "").encode())
        text, changed = raw.decode(errors="ignore").replace("\r\n", "\n").replace("\0", ""), True
    if wrapped := _CDATA.fullmatch(text):
        text, changed = wrapped[1], True
    if "<U+" in text and _CODE_POINT.search(text):
        text, changed = _CODE_POINT.sub(lambda point: chr(int(point[1], 16)), text), True
    if "<" in text and _TAG.search(text):
        text, changed = plain(text), True
    elif "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if mark := _CUT_MARK.search(text, text.rfind("[")):
        text, changed = text[: mark.start()], True
    return "" if _KEPT_BACK.fullmatch(text) else text.strip() if changed else None
