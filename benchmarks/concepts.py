"""A concept started from two words in admin: what it is offered and how fast, its highest weeks, and causality.

    CRYPTOSENT_HOME=FOLDER python -m benchmarks.concepts

FOLDER holds the news history and BTC's prices, and `train` has run there. What this adds is deleted afterwards.
"""

import os
import statistics
import time

import django

CLICKS = 20


def main() -> None:
    from django.contrib.auth.models import User
    from django.test import Client

    from apps.concepts import causality, updating
    from apps.concepts.admin import panels, workbench
    from apps.concepts.models import Concept
    from apps.markets.coins import MARKET

    admin = Client(headers={"host": "127.0.0.1"})
    user = User.objects.create_superuser("benchmark")
    admin.force_login(user)
    admin.post("/admin/concepts/concept/add/", {"name": "Hacks", "slug": "benchmark", "words": "hack, exploit"})
    concept = Concept.objects.get(slug="benchmark")
    try:
        for group in panels.draft(concept)["groups"]:
            print("Offered:", ", ".join(offer["term"] for offer in group))

        began = time.process_time()
        updating.catch_up()
        print(f"Building its series: {time.process_time() - began:.1f} s of CPU")
        for week, documents in panels.history(concept, MARKET)["peaks"]:
            print(
                f"{week.start:%F}, {week.matches} of {week.volume}:",
                " | ".join(one["title"] or "" for one in documents),
            )

        wall, cpu = [], []
        for _ in range(CLICKS):
            term = panels.draft(concept, user.username)["groups"][0][0]["term"]
            began, began_cpu = time.perf_counter(), time.process_time()
            assert admin.post(f"{workbench.address(concept)}file", {"typed": term}).status_code == 200
            wall.append(1000 * (time.perf_counter() - began))
            cpu.append(1000 * (time.process_time() - began_cpu))
        for name, times in (("wall", wall), ("CPU", cpu)):
            print(f"Filing a word, {name}: median {statistics.median(times):.0f} ms, longest {max(times):.0f} ms")

        for finding in causality.analyse(coin="BTC")["findings"]:
            print(finding["sentence"])
    finally:
        concept.delete()
        user.delete()


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cryptosent.settings")
    django.setup()
    main()
