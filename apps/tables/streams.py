"""The lines of a file, unpacked as they are read."""

import bz2
import codecs
import io
import lzma
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, TextIO

import zstandard
from zlib_ng import gzip_ng, zlib_ng

from apps.tables.rows import FileError, shown

MAX_UPLOAD_UNPACKED = 500 * 2**20
MAX_UPLOAD_RATIO = 100  # real exports pack 3 to 30 times
RATIO_FREE_BYTES = 16 * 2**20
ZSTD_WINDOW = 2**31  # what the Reddit dumps are packed with
CHUNK = 2**16
GLANCE_BYTES = 64 * 2**20  # gzip is read 512 KiB ahead, so its ratio is first seen to be too high past 50 MiB
GLANCE_CPU_SECONDS = 1

HEAD = 2**18  # characters from which the format is told
ENCODING_SAMPLE = 2**20  # bytes

NOT_UTF8 = "not UTF-8 text; name the file's encoding, as in --encoding cp1252, or save it as UTF-8"
# What Windows saves text as, in the languages that the scorers read.
_ENCODINGS = ["utf-8", "utf-16", "cp1252", "cp1251", "cp1254", "gb18030", "cp932", "cp949"]
_DAMAGED: tuple[Any, ...] = (
    OSError,
    EOFError,
    zlib.error,
    zlib_ng.error,
    lzma.LZMAError,
    zstandard.ZstdError,
    zipfile.BadZipFile,
    UnicodeError,
    NotImplementedError,
)


@contextmanager
def _open(path: Path) -> Iterator[IO[bytes]]:
    try:
        if path.exists() and not path.is_file():
            raise FileError("This is a folder or a pipe, not a file.")
        file = path.open("rb")
    except OSError as error:
        raise FileError(f"Cannot open the file: {error.strerror}.") from error
    with file:
        yield file


@contextmanager
def open_bytes(
    path: Path, *, upload: bool = False, progress: Callable[[int], None] | None = None
) -> Iterator[io.BufferedReader]:
    """Open a plain or packed file."""
    with _open(path) as file:
        yield io.BufferedReader(_Chunks(_metered(file, upload, progress)), CHUNK)


def container(path: Path) -> str:
    """Which of "parquet", "feather" and "workbook" the file is, or "" for text."""
    with _open(path) as file:
        return _container(file)


def _container(file: IO[bytes]) -> str:
    magic = file.read(6)
    try:
        if magic.startswith(b"PK\x03\x04"):
            is_workbook = {"[Content_Types].xml", "mimetype"} & set(zipfile.ZipFile(_ShortReads(file)).namelist())
            return "workbook" if is_workbook else ""
    except _DAMAGED:
        return ""
    finally:
        file.seek(0)
    marks = {b"PAR1": "parquet", b"ARROW1": "feather", b"\xd0\xcf\x11\xe0": "workbook"}
    return next((name for mark, name in marks.items() if magic.startswith(mark)), "")


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str = "utf-8-sig"
    upload: bool = False

    @contextmanager
    def open(self, progress: Callable[[int], None] | None = None) -> Iterator[TextIO]:
        """Bytes that are not of the encoding come as lone surrogates, so they spoil only their row."""
        with open_bytes(self.path, upload=self.upload, progress=progress) as stream:
            try:
                yield io.TextIOWrapper(stream, encoding=self.encoding, errors="surrogateescape", newline="")
            except UnicodeError as error:
                raise FileError(f"The file is damaged, or is not {self.encoding} text ({error}).") from None

    def head(self) -> list[str]:
        lines, left = list[str](), HEAD
        with self.open() as text:
            while left > 0 and len(lines) < 1000 and (line := text.readline(left)):
                left -= len(line)
                lines.append(line)
        return lines


def text_file(path: Path, *, upload: bool, encoding: str | None) -> TextFile:
    if not encoding:
        with open_bytes(path, upload=upload) as stream:
            sample = stream.read(ENCODING_SAMPLE)
        # One damaged row would make chardet give up UTF-8, and spoil all the others.
        text = sample.decode(errors="replace")
        encoding = "utf-8"
        if "\ufffd" in text and text.count("\ufffd") * 2 > len(text) - len(text.encode("ascii", "ignore")):
            import chardet

            telling = b"\n".join(line for line in sample.split(b"\n") if not line.isascii())
            encoding = chardet.detect(telling, include_encodings=_ENCODINGS)["encoding"]
    return TextFile(path, find_encoding(encoding or "utf-8"), upload)


def find_encoding(name: str) -> str:
    try:
        b"a".decode(name, "ignore")  # refuses codecs that are not for text, such as zlib
        found = codecs.lookup(name).name
    except (LookupError, ValueError):
        raise FileError(f"--encoding takes a name such as utf-8 or cp1252, not {shown(name)}.") from None
    return "utf-8-sig" if found == "utf-8" else found


def check_packing(upload: Path) -> None:
    """Raise FileError if the upload is damaged or unpacks to too much, far sooner than parsing it would."""
    with open_bytes(upload, upload=True) as stream:
        while stream.read(CHUNK):
            pass


class SeenEnough(Exception):
    pass


_glance_ends: ContextVar[float | None] = ContextVar("glance_ends", default=None)


def is_glance() -> bool:
    return _glance_ends.get() is not None


@contextmanager
def glance() -> Iterator[None]:
    """For a web request: the block is left, with no error, as soon as its reading of files grows costly."""
    token = _glance_ends.set(time.thread_time() + GLANCE_CPU_SECONDS)
    try:
        with suppress(SeenEnough):
            yield
    finally:
        _glance_ends.reset(token)


def bounded_lines(text: TextIO, limit: int, *, need_ends: bool = True) -> Iterator[str | None]:
    """Each line, or None for one of more than `limit` characters, which is never held whole."""
    return chain.from_iterable(_blocks_of_lines(text, limit, need_ends))


def _blocks_of_lines(text: TextIO, limit: int, need_ends: bool) -> Iterator[Sequence[str | None]]:
    while block := text.read(min(CHUNK, limit)):
        block += (rest := text.readline(limit + 2))
        if need_ends or "\r" in block:
            lines = io.StringIO(block, newline="").readlines()
        else:
            lines = block.removesuffix("\n").split("\n")
        if len(lines[-1].rstrip("\r\n")) <= limit:
            yield lines
            continue
        yield [*lines[:-1], None]
        while rest and rest[-1] not in "\r\n":
            rest = text.readline(CHUNK)


def is_utf8(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size] = rest[:size]
        self._rest = rest[size:]
        return size


def check_unpacked(unpacked: int, packed: int, *, upload: bool) -> None:
    """Called as a file is read, with the bytes so far."""
    if upload and unpacked > min(MAX_UPLOAD_UNPACKED, max(RATIO_FREE_BYTES, packed * MAX_UPLOAD_RATIO)):
        raise FileError(
            f"An upload may unpack to {MAX_UPLOAD_UNPACKED >> 20} MB and {MAX_UPLOAD_RATIO} times its size at "
            "most. Import this file from the command line."
        )
    if (ends := _glance_ends.get()) and (unpacked > GLANCE_BYTES or time.thread_time() > ends):
        raise SeenEnough


def _metered(file: IO[bytes], upload: bool, progress: Callable[[int], None] | None) -> Iterator[bytes]:
    unpacked = 0
    for chunk in _unpacked(file):
        unpacked += len(chunk)
        check_unpacked(unpacked, file.tell(), upload=upload)
        if progress:
            progress(file.tell())
        if chunk:
            yield chunk


def _unpacked(file: IO[bytes]) -> Iterator[bytes]:
    magic = b"" if _container(file) else file.read(10)
    file.seek(0)
    try:
        if magic.startswith(b"\x28\xb5\x2f\xfd") or magic[1:4] == b"\x2a\x4d\x18":
            yield from _zstd_chunks(file)
            return
        stream: Any = file
        if magic.startswith(b"\x1f\x8b"):
            stream = gzip_ng.GzipNGFile(fileobj=file)  # twice as fast as gzip
        elif magic.startswith(b"BZh") and magic.endswith(b"1AY&SY"):
            stream = bz2.BZ2File(file)
        elif magic.startswith(b"\xfd7zXZ\x00"):
            stream = lzma.LZMAFile(file)  # noqa: SIM115
        elif magic.startswith(b"PK\x03\x04"):
            stream = _only_member(zipfile.ZipFile(_ShortReads(file)))
        yield from iter(partial(stream.read, CHUNK), b"")
    except _DAMAGED as error:
        raise FileError(f"The file is damaged or cut short ({error}). Fetch it again.") from error


def _zstd_chunks(file: IO[bytes]) -> Iterator[bytes]:
    # zstandard's stream_reader takes a cut-off download for a whole one, so the frames are followed here.
    decompressor = zstandard.ZstdDecompressor(max_window_size=ZSTD_WINDOW)
    frame = None
    while packed := file.read(512):  # 512 bytes unpack to 16 MB at most
        while packed:
            frame = frame or decompressor.decompressobj()
            yield frame.decompress(packed)
            packed, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    if frame:
        raise EOFError("the last zstd frame has no end")


class _ShortReads:
    """zipfile reads an archive's list of files in one go, and makes a large object of each entry."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.seek, self.tell, self.seekable = file, file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if size > 4 * CHUNK:
            raise FileError("The zip holds many files. Unpack it and import the ones you want.")
        return self._file.read(size)


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    members = [item for item in archive.infolist() if not item.is_dir() and not item.filename.startswith("__MACOSX")]
    if len(members) != 1:
        raise FileError(f"The zip holds {len(members)} files. Unpack it and import the ones you want.")
    # zipfile bounds what one read unpacks for these two methods only.
    if members[0].flag_bits & 1 or members[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise FileError("The zip has a password or an unusual packing method. Unpack it and import the file inside.")
    return archive.open(members[0])
