from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.views import APIView

from apps.alerts import deliveries, options, rules
from apps.alerts.models import Delivery, Kind
from apps.api import costs
from apps.api.rest.base import next_link, operation, results
from apps.api.rest.inputs import Input, interval_field

_OPTION: dict[str, Any] = {"required": False, "allow_null": True}
_URL_HELP = "Where to POST. It must be a public address, unless the operator allows its network."


def _names(help_text: str) -> serializers.ListField:
    child = serializers.CharField(max_length=100)
    return serializers.ListField(child=child, max_length=options.MAX_LISTED, help_text=help_text, **_OPTION)


def _choice(name: str, help_text: str) -> serializers.ChoiceField:
    return serializers.ChoiceField(options.CHOICES[name], help_text=help_text, **_OPTION)


def _bounds(name: str) -> dict[str, Any]:
    return dict(zip(("min_value", "max_value"), options.RANGES[name], strict=True)) | _OPTION


class AlertOptions(Input):
    coins = _names("Symbols, or `MARKET`. By default, all coins. Not for `source_down`.")
    interval = interval_field(
        help_text="For `sentiment`, `volume`, `concept` and `event`. By default, `1h`.", **_OPTION
    )
    threshold = serializers.FloatField(help_text="For the same, in standard deviations: 3.", **_bounds("threshold"))
    min_volume = serializers.IntegerField(help_text="For the same, the fewest documents: 5.", **_bounds("min_volume"))
    direction = _choice("direction", "For `sentiment`. By default, `either`.")
    concept = serializers.CharField(max_length=100, help_text="For `concept`: its slug.", **_OPTION)
    events = _names("Types of event. For `event` they are counted together; for `story`, by default all.")
    target = _choice("target", "For `forecast`. By default, `price`.")
    horizon = _choice("horizon", "For `forecast`. By default, `1d`.")
    sources = _names("For `source_down`. By default, all collectors.")
    minutes = serializers.IntegerField(help_text="For `source_down`: how long it is down, 15.", **_bounds("minutes"))


class AlertChange(AlertOptions):
    url = serializers.CharField(required=False, max_length=rules.MAX_URL_LENGTH, help_text=_URL_HELP)
    name = serializers.CharField(required=False, allow_blank=True, max_length=rules.MAX_NAME_LENGTH)
    enabled = serializers.BooleanField(required=False)


class NewAlert(AlertChange):
    kind = serializers.ChoiceField(Kind.values)
    url = serializers.CharField(max_length=rules.MAX_URL_LENGTH, help_text=_URL_HELP)


_EXAMPLE = {"kind": "sentiment", "coins": ["BTC", "ETH"], "direction": "below", "url": "https://bot.example/hook"}


class Alerts(APIView):
    @extend_schema(operation_id="alerts_list")
    @operation(reply=results(rules.AlertRow))
    def get(self, request: Any) -> Any:
        """Your key's rules."""
        return {"results": rules.list_rules(request.auth.id)}

    @operation(body=NewAlert, cost=costs.ALERT_RULE, reply=rules.AlertRow, status=201, example=_EXAMPLE)
    def post(self, request: Any, **body: Any) -> Any:
        """Make a rule. Keep the reply's `secret`, which signs its webhooks and is not shown again."""
        return rules.create(request.auth.id, **body)


class OneAlert(APIView):
    @operation(reply=rules.AlertRow)
    def get(self, request: Any, *, id: int) -> Any:
        """One rule, with its whole URL."""
        return rules.describe(request.auth.id, id)

    @operation(
        body=AlertChange, cost=costs.ALERT_RULE, reply=rules.AlertRow, example={"name": "Sharp falls", "threshold": 4}
    )
    def patch(self, request: Any, *, id: int, **body: Any) -> Any:
        """Change, pause or resume a rule. `null` gives an option its default."""
        return rules.change(request.auth.id, id, **body)

    @operation(reply=None, status=204)
    def delete(self, request: Any, *, id: int) -> None:
        """Delete a rule and its log. Its pending webhooks are not sent."""
        rules.delete(request.auth.id, id)


class Secret(APIView):
    @operation(reply=rules.AlertRow)
    def post(self, request: Any, *, id: int) -> Any:
        """Replace a rule's secret. For a day, webhooks are signed with the old one as well."""
        return rules.rotate_secret(request.auth.id, id)


class TestCall(APIView):
    @operation(reply=deliveries.AlertDeliveryRow, status=202)
    def post(self, request: Any, *, id: int) -> Any:
        """Send a webhook of type `test`. The log shows within seconds how it went."""
        return deliveries.send_test(rules.get_rule(request.auth.id, id))


class LogQuery(Input):
    status = serializers.ChoiceField(Delivery.Status.values, default=None)
    limit = serializers.IntegerField(default=deliveries.PAGE_SIZE, min_value=1, max_value=deliveries.MAX_PAGE_SIZE)
    cursor = serializers.CharField(default=None, help_text="Follow `next` rather than setting this.")


class Log(APIView):
    @operation(query=LogQuery, reply=results(deliveries.AlertDeliveryRow, next=str | None))
    def get(self, request: Any, *, id: int, **query: Any) -> Any:
        """A rule's webhooks with their attempts, newest first."""
        page = deliveries.log(rules.get_rule(request.auth.id, id), **query)
        return {"results": page["results"], "next": page["cursor"] and next_link(request, cursor=page["cursor"])}


class Resend(APIView):
    @operation(reply=deliveries.AlertDeliveryRow, status=202)
    def post(self, request: Any, *, id: int, delivery: str) -> Any:
        """Send a webhook again, with the same id and body, and start its retries afresh."""
        return deliveries.send_again(rules.get_rule(request.auth.id, id), delivery)


urlpatterns = [
    path("alerts", Alerts.as_view()),
    path("alerts/<int:id>", OneAlert.as_view()),
    path("alerts/<int:id>/secret", Secret.as_view()),
    path("alerts/<int:id>/test", TestCall.as_view()),
    path("alerts/<int:id>/deliveries", Log.as_view()),
    path("alerts/<int:id>/deliveries/<str:delivery>/resend", Resend.as_view()),
]
