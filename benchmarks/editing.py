"""From a lexicon edit that touches 1% of the documents to the revised series, beside rescoring them all.

python -m benchmarks.editing DATA_FOLDER      (one that holds a file from benchmarks.corpus)
"""

import sys
from pathlib import Path

from benchmarks.corpus import MARK
from tests.support.installation import Installation

SCRIPT = f"""
import time
from apps.sentiment.models import Batch, RescoreRequest
from apps.sentiment import editions
from apps.sentiment.writing import publishing
from apps.lexicon.changes import Change
from apps.lexicon.versions import publish_changes

def timed(change):
    started = time.perf_counter()
    change()
    publishing.publish(wait=True)
    return time.perf_counter() - started, Batch.objects.last().rescored

def edit(valence):
    return timed(lambda: publish_changes([Change({MARK!r}, valence)], author="benchmark"))

publishing.catch_up()
editions.reader_for(editions.wanted())
(_, some, _) = sorted([edit(-3), edit(3), edit(-2)])
edit(None)
everything = timed(RescoreRequest.objects.create)
print(f"Rescoring all {{everything[1]:,}} documents: {{everything[0]:.1f}} s")
print(f"An edit that touches {{some[1]:,}}: {{some[0]:.1f}} s, {{everything[0] / some[0]:.0f}}x sooner")
"""

if __name__ == "__main__":
    with Installation(Path(sys.argv[1]), hosted=False) as service:
        print(service.run("shell", "-v0", "-c", SCRIPT).stdout, end="")
