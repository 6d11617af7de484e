"""Splits text into tokens: words, emoji and the punctuation that carries meaning.

Chinese, Japanese and Korean are split into single characters, so a term is found however its sentence would be cut
into words. `ml.text.segments` joins them into words where those are needed.

Text is cut at white space and each chunk is split once and remembered, which is several times faster than running the
pattern over every text. `tokens`, `written` and `spans` line up item by item; `words` is `tokens` without the marks.
"""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse

URL, USER, NEWLINE = "<url>", "<user>", "\n"
STOPS = frozenset((".", "!", "?", NEWLINE))
MARKS = STOPS | {",", ":", ";", "%", "+", "-", ">", "=", "'s"}
LONGEST_REMEMBERED = 20  # Characters of a chunk; longer ones are links and addresses, seldom seen twice.

_LINE_BREAK = "\x00"  # Stands for a line break while text is cut at white space.
_CJK = "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3"  # Kana, Han and Hangul
_IS_CJK = re.compile(f"[{_CJK}]")
_SPACE_IN_CJK = re.compile(f"(?<=[{_CJK}]) (?=[{_CJK}])")
_LETTER = rf"(?:[^\W_{_CJK}]|[\u0900-\u0e7f])"  # Indic and Thai vowel signs are not \w.
_TOKEN = re.compile(
    rf"""
    (?P<url>(?:(?i:https?://)|\bwww\.|(?<![\w.-])(?:[a-z0-9-]{{1,63}}\.){{1,4}}[a-z]{{2,12}}/)[^\s)\]"<>{_CJK}]*|<url>)
  | (?P<user>(?<!\w)(?:@\w+(?:\.\w+)*(?:@\w+(?:\.\w+)+)?|u/[\w-]+)|<user>)
  | (?<![\w:;])/s$ | (?<![\d:;])[:;]-?(?:[()]|[DPdp](?!\w)) | <3(?![\w.,])
  | \$?\d+(?:[.,]\d+)+{_LETTER}*
  | [$\#]?{_LETTER}+(?i:\.(?:com|org|net|io)\b|'(?:t|re|ve|ll|d|m)\b)?(?P<suffix>(?<=[A-Za-z])\.[Xx]\b)?
  | [$\#]?[{_CJK}]
  | [\U0001f1e6-\U0001f1ff]{{2}} | [\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff]
  | (?<=\w)'[sS]\b | (?<![^\W{_CJK}])[+-](?=\$?\d) | ^-+$ | [,:;%>=\x00]
  | (?<!\.[A-Za-z])(?<!\b[Vv]s)\.(?!\w)\.* | !+ | \?+
    """,
    re.VERBOSE,
)
_COMBINING = "\u0300-\u036f\u1160-\u11ff\u3099\u309a\uff9e\uff9f"  # Accents, and parts of a Hangul syllable or a kana
# An HTML entity, a letter in parts, or a character that may have a plainer form.
_ENCODED = re.compile(rf"&(?:amp;)?#?\w{{2,8}};|.[{_COMBINING}]+|[^\x00-\x7f\u0410-\u044f{_CJK}]")
_ACCENTS = re.compile("[\u0300-\u0305\u0307-\u036f]")  # All but the breve, which makes another letter: й
_FOLDS = str.maketrans(
    dict.fromkeys("‘’‛ʼ´", "'")
    | {"−": "-", "–": " - ", "—": " - ", "。": ". ", "、": ",", "™": " ", "\x00": " "}
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufe0e\ufe0f\ufeff🏻🏼🏽🏾🏿")
)


def _decode(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", html.unescape(html.unescape(match[0])).translate(_FOLDS))


def _token(match: re.Match[str]) -> str:
    if match["url"] or match["user"]:
        return URL if match["url"] else USER
    token = match[0][:-2] if match["suffix"] else match[0]  # StockTwits writes $BTC.X
    if token[0] in ".!?-":
        return token[0]
    return NEWLINE if token == _LINE_BREAK else token.lstrip("$#").lower().replace("\u0307", "")


def _matches(chunk: str) -> Iterator[re.Match[str]]:
    return _TOKEN.finditer(_ENCODED.sub(_decode, chunk) if "&" in chunk or not chunk.isascii() else chunk)


def _chunks(text: str) -> list[str]:
    if "\n" in text or _LINE_BREAK in text:
        text = text.replace(_LINE_BREAK, " ").replace("\n", f" {_LINE_BREAK} ")
    return text.split()


class _ChunkCache(dict[str, tuple[str, ...]]):
    """One way of splitting text, with a bounded memory of the chunks it has split."""

    def __init__(self, split: Callable[[str], tuple[str, ...]]) -> None:
        self._split = split
        self._shared: dict[str, str] = {}

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        parts = self._split(chunk)
        if len(chunk) <= LONGEST_REMEMBERED:
            if len(self) >= 80_000:
                self.clear()
                self._shared.clear()
            # One object for each token saves memory, and lets later look-ups match by identity.
            parts = self[chunk] = tuple(map(self._shared.setdefault, parts, parts))
        return parts

    def of(self, text: str) -> list[str]:
        found: list[str] = []
        for chunk in _chunks(text):
            found += self[chunk]
        return found


def _is_plain(chunk: str) -> bool:
    return chunk.isascii() and chunk.isalnum()


def _split(chunk: str) -> tuple[str, ...]:
    return (chunk.lower(),) if _is_plain(chunk) else tuple(map(_token, _matches(chunk)))


_tokens = _ChunkCache(_split)
_written = _ChunkCache(lambda chunk: (chunk,) if _is_plain(chunk) else tuple(match[0] for match in _matches(chunk)))


def tokens(text: str) -> list[str]:
    """Normalised words and marks."""
    return _tokens.of(text)


def words(text: str) -> list[str]:
    """Normalised words: lower case, entities decoded, no `$` or `#`, each emoji apart, `<url>` and `<user>`."""
    return without_marks(_tokens.of(text))


def tokens_and_written(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """`tokens` and `written` in one pass, for a caller that remembers them itself."""
    if _is_plain(text):
        return (text.lower(),), (text,)
    if text[-1:] in (",", ":", "?", "!") and _is_plain(text[:-1]):  # The commonest other chunk, spared the pattern
        return (text[:-1].lower(), text[-1]), (text[:-1], text[-1])
    matches = [match for chunk in _chunks(text) for match in _matches(chunk)]
    return tuple(map(_token, matches)), tuple([match[0] for match in matches])


def is_cjk(token: str) -> bool:
    """Whether the token is one character of Chinese, Japanese or Korean."""
    return len(token) == 1 and _IS_CJK.match(token) is not None


def has_cjk(text: str) -> bool:
    return not text.isascii() and _IS_CJK.search(text) is not None


def fold(word: str) -> str:
    """The word without accents, which posts and capitals often drop: caída and caida, yasaklandı and YASAKLANDI."""
    if word.isascii() or is_cjk(word[0]):
        return word
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word.replace("ı", "i").replace("ğ", "g")))
    return unicodedata.normalize("NFC", bare) or word


def chunk_words(chunk: str) -> list[str]:
    """The words of text that has no white space or NUL, for a caller that remembers them itself."""
    return without_marks(_split(chunk))


def without_marks(tokens: Iterable[str]) -> list[str]:
    return list(filterfalse(MARKS.__contains__, tokens))


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def written(text: str) -> list[str]:
    """Each token with its case and its `$` or `#`."""
    return _written.of(text)


def join(forms: list[str]) -> str:
    """Tokens as a text again. It reads the same, but need not split the same."""
    text = " ".join(forms).replace(_LINE_BREAK, "\n")
    return text if text.isascii() else _SPACE_IN_CJK.sub("", text)


def spans(text: str) -> list[tuple[int, int]]:
    """Where each token starts and ends in the text as given."""
    found = []
    for chunk in re.finditer(r"\n|[^\s\x00]+", text):
        if chunk[0] == "\n" or _is_plain(chunk[0]):
            found.append(chunk.span())
            continue
        origins = _origins(chunk[0], chunk.start())
        found += [(origins[match.start()][0], origins[match.end() - 1][1]) for match in _matches(chunk[0])]
    return found


def _origins(chunk: str, offset: int) -> list[tuple[int, int]]:
    """For each character of the decoded chunk, the stretch of text it came from."""
    origins: list[tuple[int, int]] = []
    done = offset
    for match in _ENCODED.finditer(chunk):
        start, end = offset + match.start(), offset + match.end()
        origins += [(i, i + 1) for i in range(done, start)]
        if decoded := _decode(match):
            origins += [(start, end)] * len(decoded)
        elif origins:  # A skin tone or variation selector belongs to the emoji before it.
            origins[-1] = (origins[-1][0], end)
        done = end
    return origins + [(i, i + 1) for i in range(done, offset + len(chunk))]
