"""Putting documents into the series through the real services."""

import random

from apps.core import clock
from apps.documents import intake
from apps.documents.models import Source
from apps.documents.records import Record
from apps.sentiment.writing import publishing


def record(text, at="2024-03-05T10:00", **fields):
    return Record(clock.parse_time(at, field="at") if isinstance(at, str) else at, text=text, **fields)


def publish(*records, source="tests", kind="news", spans=None):
    """Store, score and publish records, and return how many were new."""
    added = intake.store(Source.objects.get_or_create(name=source, defaults={"kind": kind})[0], records, spans=spans)
    publishing.catch_up()
    return added


def filler(seed):
    """Plain words that make a text no copy of another seed's."""
    nouns = """market desk report paper region office chart table morning evening network wallet ledger client server
        bank firm city panel forum thread studio harbor garden bridge letter season window street river village meeting
        journal number island engine station museum kitchen library camera ticket doctor teacher mountain picture
        table chair paper pencil basket candle carpet curtain drawer pillow blanket ladder hammer bucket bottle button
        valley forest desert meadow canal tunnel airport highway corner square tower castle cottage cellar balcony
        monday tuesday autumn winter summer quarter decade chapter column page folder record agenda memo draft notice
        apple carrot pepper butter coffee noodle walnut lemon farmer sailor tailor baker clerk pilot author student"""
    return "in the " + " ".join(random.Random(seed).sample(nouns.split(), 10))
