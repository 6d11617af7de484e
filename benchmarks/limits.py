"""How soon input past each limit is refused by a web process whose memory is capped. Needs Linux.

python -m benchmarks.limits
"""

import bz2
import gzip
import io
import lzma
import resource
import sys
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import orjson
import psutil
import zstandard

from benchmarks.pages import cpu_seconds, logged_in
from benchmarks.running import peak_megabytes
from tests.support.installation import Installation

CAP = 2**30
SECONDS = 1
MB = 2**20
UPLOAD, LEXICON = "/admin/uploads/upload/add/", "/admin/lexicon/draftchange/files/"

Case = tuple[str, str, dict[str, Any], str]
"""A name, an address, what is sent there, and words from the refusal."""


def body(value: Any) -> dict[str, Any]:
    return {"content": value if isinstance(value, bytes) else orjson.dumps(value)}


def query(text: str, **variables: Any) -> dict[str, Any]:
    return body({"query": text, "variables": variables})


def file(content: bytes) -> dict[str, Any]:
    return {"files": {"file": ("file", content)}, "data": {"content": "documents"}}


def rest() -> Iterator[Case]:
    score, post, edit = "/api/v1/score", "/api/v1/documents", "/api/v1/lexicon/versions"
    row, change = {"published_at": "2024-01-01", "text": "a"}, {"term": "a", "valence": 1}
    yield "body size", score, body({"texts": ["a" * 10_000_000]}), "10,000,000 bytes"
    yield "compressed body", score, body(gzip.compress(bytes(50 * MB))), "not valid JSON"
    yield "JSON values: objects", score, body({"texts": [{}] * 3_000_000}), "500,000 values"
    yield "JSON values: strings", score, body({"texts": [""] * 3_000_000}), "500,000 values"
    yield "JSON values: quotes", score, body(b"," * MB + b'"' + b'\\"' * 4 * MB), "500,000 values"
    yield "JSON depth", score, body(b"[" * 400_000), "not valid JSON"
    yield "unknown names", score, body({str(number): 0 for number in range(490_000)}), "Unknown"
    yield "texts", score, body({"texts": ["a"] * 490_000}), "1,000"
    yield "text length", score, body({"texts": ["a " * 4_000_000]}), "200,000"
    yield "all texts' length", score, body({"texts": ["a " * 90_000] * 50}), "2,000,000"
    yield "documents", post, body({"source": "a", "documents": [row] * 150_000}), "10,000"
    yield "document length", post, body({"source": "a", "documents": [row | {"text": "a " * 4_000_000}]}), "200,000"
    yield "document keys", post, body({"source": "a", "documents": [dict.fromkeys(map(str, range(400_000)))]}), "200"
    yield "lexicon changes", edit, body({"changes": [change] * 150_000}), "20,000"
    yield "term length", edit, body({"changes": [change | {"term": "a " * 4_000_000}]}), "100 characters"
    rule = {"kind": "volume", "url": "https://receiver.example/", "coins": ["BTC"] * 490_000}
    yield "coins in an alert", "/api/v1/alerts", body(rule), "200"
    for name, address, words in [
        ("parameters", "sentiment?" + "a=1&" * 5_000, "too many"),
        ("listed names", "sentiment?coins=" + "A," * 20_000, "10000 names"),
        ("years", "sentiment?from=0001-01-01&interval=1h", "1990"),
        ("search length", "documents?q=" + "a+" * 20_000, "200 characters"),
        ("page size", "documents?limit=999999999", "500"),
        ("trending period", "trending?from=1990-01-01", "7 days"),
    ]:
        yield name, f"/api/v1/{address}", {}, words


def graphql() -> Iterator[Case]:
    doubling = " ".join(f"fragment f{n} on Query {{ ...f{n + 1} ...f{n + 1} }}" for n in range(100))
    texts = "query ($texts: [String!]!) { score(texts: $texts) { score } }"
    post = 'mutation ($rows: [JSON!]!) { postDocuments(source: "a", documents: $rows) { created } }'
    edit = "mutation ($changes: [LexiconChange!]!) { publishLexicon(changes: $changes) { version } }"
    for name, sent, words in [
        ("length", query(" " * 9_000_000), "50,000"),
        ("tokens", query("{" + " a" * 20_000 + "}"), "5000 tokens"),
        ("fields", query("{" + " usage { day }" * 1_000 + "}"), "limit is 400"),
        ("fragments", query(f"{{ ...f0 }} {doubling} fragment f100 on Query {{ __typename }}"), "limit is 400"),
        ("depth", query("{ a " * 1_500 + "}" * 1_500), "too deeply"),
        ("aliases", query("{" + " ".join(f"a{n}: __typename" for n in range(300)) + "}"), "limit is 50"),
        ("cost", query('{ coins { sentiment(interval: HOUR, from: "1990-01-01") { mean } } }'), "1,000,000"),
        ("values", query(texts, texts=[""] * 3_000_000), "500,000 values"),
        ("listed items", query(edit, changes=[{"term": "a"}] * 240_000), "20,000"),
        ("texts", query(texts, texts=[""] * 20_000), "1,000"),
        ("documents", query(post, rows=[0] * 20_000), "10,000"),
    ]:
        yield f"GraphQL {name}", "/graphql", sent, words


def zipped(contents: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return packed.getvalue()


def pages() -> Iterator[Case]:
    yield "form size", "/try/", {"data": {"text": "a" * 10_000_001}}, "too large"
    yield "form's escapes", "/login/", {"data": {"username": "," * 3_000_000}}, "too large"
    yield "form fields", "/try/", {"data": {"a": ["1"] * 100_000}}, "too large"
    yield "tried text", "/try/", {"data": {"text": "a " * 400_000}}, "20000"
    yield "tried sentence", "/admin/lexicon/term/trial/", {"data": {"sentence": "a " * 400_000}}, "2,000"
    concept = {"name": "a", "slug": "a", "words": "a," * 200_000}
    yield "concept words", "/admin/concepts/concept/add/", {"data": concept}, "1,000 words"
    yield "upload size", UPLOAD, file(bytes(201 * MB)), "too large"
    lines = b"\n" * 20 * MB
    for name, pack in {"gzip": gzip, "bzip2": bz2, "xz": lzma, "zstd": zstandard}.items():
        yield f"upload of 10 GB in {name}", UPLOAD, file(pack.compress(lines) * 500), "may unpack"
    yield "upload of 200 MB in zip", UPLOAD, file(zipped({"a": lines * 10})), "may unpack"
    yield "zip of many files", UPLOAD, file(zipped(dict.fromkeys(map(str, range(100_000)), b""))), "many files"
    yield "upload's CSV row", UPLOAD, file(b'date,text\n2024-01-01,"' + b"a" * 20 * MB), "1,048,576"
    yield "upload's CSV columns", UPLOAD, file(b"date,text" + b",a" * 400_000 + b"\n2024-01-01,a\n"), "1,000 columns"
    yield "upload's JSON row", UPLOAD, file(b'{"text": "' + b"a" * 20 * MB), "8,388,608"
    yield "upload's JSON objects", UPLOAD, file(b'{"a": [' + b"{}," * 2 * MB + b"{}]}"), "500,000"
    yield "upload's JSON depth", UPLOAD, file(b"[" * 400_000), "too deeply"
    yield "lexicon file size", LEXICON, file(gzip.compress(lines)), "2,000,000"
    yield "lexicon file rows", LEXICON, file(b"term,valence\n" + b"a,1\n" * 400_000), "50,000"


def main(service: Installation) -> None:
    server = service.serve(command="web", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)))
    failures = 0
    with logged_in(service) as client:
        client.headers["Authorization"] = service.client().headers["Authorization"]
        client.post("/api/v1/score", json={"texts": ["The scorer is loaded now."]}).raise_for_status()
        print("seconds  CPU s  peak MB")
        for name, address, sent, words in (case for cases in (rest, graphql, pages) for case in cases()):
            request = client.build_request("POST" if sent else "GET", address, **sent)
            request.read()
            before, started = cpu_seconds(server.pid), time.perf_counter()
            try:
                reply = client.send(request, follow_redirects=True)
                refused = words in reply.text and reply.status_code < 500
            except httpx.TransportError:
                # The server may hang up on a body that it will not read.
                refused = name.endswith(" size") and client.get("/healthz").is_success
            seconds, used = time.perf_counter() - started, cpu_seconds(server.pid) - before
            verdict = "NOT REFUSED" if not refused else "SLOW" if seconds > SECONDS else ""
            failures += bool(verdict)
            peak = max(map(peak_megabytes, psutil.Process(server.pid).children()))
            print(f"{seconds:7.2f} {used:6.2f} {peak:8.0f}  {name} {verdict}", flush=True)
    sys.exit(f"{failures} failed." if failures else 0)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Installation(Path(folder), hosted=False) as made:
        main(made)
