"""Rules for a new story. A webhook is stored without the story's title, so that an erasure leaves none behind."""

from collections.abc import Sequence

import orjson

from apps.alerts.events import Check, Event
from apps.alerts.models import Delivery, Kind
from apps.markets.coins import MARKET
from apps.stories import rows, selectors
from apps.stories.rows import State, StoryRow


def newest_report() -> int:
    return State.at().report


def start(one: Check) -> None:
    one.state["began_after"] = one.after


def check(checks: Sequence[Check], newest: int) -> None:
    """A story's coins and event can change as reports join, so it is looked at whenever it grows. It is sent once."""
    after = min(one.after for one in checks)
    while found := selectors.next_round(after, newest):
        state, grown = found
        after, began = state.report, selectors.begun_by(grown)
        for story in rows.story_rows(list(grown), state):
            for one in checks:
                is_new = began[story["id"]] > one.state["began_after"] and grown[story["id"]] > one.after
                if is_new and _is_wanted(story, one.rule.options["coins"], one.rule.options["events"]):
                    one.events.append(_event(story))


def _is_wanted(story: StoryRow, coins: list[str] | None, events: list[str] | None) -> bool:
    named = {MARKET, *(coin["symbol"] for coin in story["coins"])}
    return not named.isdisjoint(coins or [MARKET]) and (
        story["event"] in events if events else story["event"] != "none"
    )


def _event(story: StoryRow) -> Event:
    coins = ", ".join(coin["symbol"] for coin in story["coins"])
    summary = f"New {story['event'].replace('_', ' ')} story{f' about {coins}' * bool(coins)}."
    return Event(f"story {story['id']}", summary, {**story, "title": None})


def add_titles(deliveries: Sequence[Delivery]) -> None:
    """Put in the bodies of these story webhooks the titles that may now be shown. They must not be saved."""
    payloads = {one: orjson.loads(one.body) for one in deliveries if one.type == Kind.STORY}
    stories = {payload["data"]["id"] for payload in payloads.values()}
    titles = {story["id"]: story["title"] for story in rows.story_rows(stories, State.at())} if stories else {}
    for delivery, payload in payloads.items():
        if title := titles.get(payload["data"]["id"]):
            payload["data"]["title"], payload["text"] = title, f"{payload['text']} {title}"
            delivery.body = orjson.dumps(payload).decode()
