"""A key's rules. Every function takes the key, so that none can reach another's."""

from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict

from django.db import transaction
from django.db.models import F, OuterRef, QuerySet, Subquery

from apps.accounts.models import ApiKey
from apps.alerts import checking, options, signing
from apps.alerts.models import Delivery, Rule
from apps.core import clock, outbound
from apps.core.errors import Invalid, NotFound

MAX_RULES_PER_KEY = 50
MAX_URL_LENGTH = 2_000
MAX_NAME_LENGTH = 100


class AlertRow(TypedDict):
    """A rule. Options of other kinds are null. Lists leave out `url`, and `secret` comes only when it is made."""

    id: int
    name: str
    kind: Literal["sentiment", "volume", "concept", "event", "story", "forecast", "source_down"]
    enabled: bool
    receiver: str
    coins: list[str] | None
    interval: str | None
    threshold: float | None
    direction: str | None
    min_volume: int | None
    concept: str | None
    events: list[str] | None
    target: str | None
    horizon: str | None
    sources: list[str] | None
    minutes: int | None
    created_at: datetime
    last_delivery_at: datetime | None
    last_delivery_status: str | None
    url: NotRequired[str]
    secret: NotRequired[str]


def get_rule(key_id: int, rule_id: int) -> Rule:
    if rule := _of(key_id).filter(pk=rule_id).first():
        return rule
    raise NotFound("Your key has no such rule.", field="id")


def list_rules(key_id: int) -> list[AlertRow]:
    return [_row(rule) for rule in _of(key_id)]


def describe(key_id: int, rule_id: int) -> AlertRow:
    rule = get_rule(key_id, rule_id)
    return {**_row(rule), "url": rule.url}


def create(key_id: int, *, kind: str, url: str, name: str = "", enabled: bool = True, **given: Any) -> AlertRow:
    rule = Rule(key_id=key_id, kind=kind, options=options.checked(kind, given), enabled=enabled)
    rule.name, rule.url, rule.salt = _name(name), _url(url), signing.new_salt()
    rule.state = checking.first_state(rule)
    with transaction.atomic():
        ApiKey.objects.select_for_update(no_key=True).get(pk=key_id)
        if Rule.objects.filter(key=key_id).count() >= MAX_RULES_PER_KEY:
            raise Invalid(f"A key may have {MAX_RULES_PER_KEY} rules. One rule can watch many coins.")
        rule.save()
    return {**describe(key_id, rule.pk), "secret": signing.secret(rule.salt)}


def change(
    key_id: int,
    rule_id: int,
    *,
    url: str | None = None,
    name: str | None = None,
    enabled: bool | None = None,
    **given: Any,
) -> AlertRow:
    """Change what is given. A rule that is resumed, or watches something else now, starts from how things stand."""
    rule = get_rule(key_id, rule_id)
    fields: dict[str, Any] = {} if enabled is None else {"enabled": enabled}
    if url is not None:
        fields["url"] = _url(url)
    if name is not None:
        fields["name"] = _name(name)
    wanted = options.checked(rule.kind, given, rule.options)
    if wanted != rule.options or (enabled and not rule.enabled):
        rule.options, rule.state = wanted, {}
        fields |= {"options": wanted, "state": checking.first_state(rule)}
    Rule.objects.filter(pk=rule.pk).update(**fields, revision=F("revision") + 1)
    return describe(key_id, rule_id)


def rotate_secret(key_id: int, rule_id: int) -> AlertRow:
    salt = signing.new_salt()
    _of(key_id).filter(pk=rule_id).update(previous_salt=F("salt"), salt=salt, rotated_at=clock.now())
    return {**describe(key_id, rule_id), "secret": signing.secret(salt)}


@transaction.atomic
def delete(key_id: int, rule_id: int) -> None:
    # Locked first, so that a check cannot queue a delivery between the deletion of its log and its own.
    rule = get_rule(key_id, rule_id)
    for locked in Rule.objects.select_for_update().filter(pk=rule.pk):
        locked.delete()


def _of(key_id: int) -> QuerySet[Rule]:
    last = Delivery.objects.filter(rule=OuterRef("pk")).order_by("-pk")[:1]
    return Rule.objects.filter(key=key_id).annotate(
        last_at=Subquery(last.values("created_at")), last_status=Subquery(last.values("status"))
    )


def _name(name: str) -> str:
    if len(name) > MAX_NAME_LENGTH:
        raise Invalid(f"A name may have {MAX_NAME_LENGTH} characters.", field="name")
    return name


def _url(url: str) -> str:
    if len(url) > MAX_URL_LENGTH:
        raise Invalid(f"A URL may have {MAX_URL_LENGTH:,} characters.", field="url")
    try:
        return str(outbound.check_target(url))
    except outbound.Blocked as error:
        raise Invalid(str(error), field="url") from None


def _row(rule: Any) -> AlertRow:
    return AlertRow(
        id=rule.pk,
        name=rule.name,
        kind=rule.kind,
        enabled=rule.enabled,
        receiver=rule.receiver,
        **{name: rule.options.get(name) for name in options.NAMES},  # type: ignore[typeddict-item]
        created_at=rule.created_at.replace(microsecond=0),
        last_delivery_at=rule.last_at and rule.last_at.replace(microsecond=0),
        last_delivery_status=rule.last_status,
    )
