from typing import Any

import strawberry

from apps.alerts import deliveries, rules
from apps.alerts.deliveries import AlertDeliveryPage, AlertDeliveryRow
from apps.alerts.rules import AlertRow
from apps.api import costs
from apps.api.graphql import kit
from apps.api.graphql.arguments import given, input_type
from apps.api.rest import alerts as rest

AlertOptions: Any = input_type(
    "AlertOptions", rest.AlertOptions, "What is left out stays as it is; null gives the default."
)


@strawberry.type
class Query:
    @kit.field(list[AlertRow], size=rules.MAX_RULES_PER_KEY)
    def alerts(self, info: strawberry.Info) -> Any:
        """Your key's alert rules."""
        return rules.list_rules(info.context.caller.id)

    @kit.field(AlertRow)
    def alert(self, info: strawberry.Info, id: int) -> Any:
        """One rule, with its whole URL."""
        return rules.describe(info.context.caller.id, id)

    @kit.field(AlertDeliveryPage, query=rest.LogQuery, size=kit.limit)
    def alert_deliveries(self, info: strawberry.Info, id: int, **query: Any) -> Any:
        """A rule's webhooks with their attempts, newest first."""
        return deliveries.log(rules.get_rule(info.context.caller.id, id), **query)


@strawberry.type
class Mutation:
    @kit.field(AlertRow, cost=costs.ALERT_RULE)
    def create_alert(
        self,
        info: strawberry.Info,
        kind: str,
        url: str,
        name: str = "",
        enabled: bool = True,
        options: AlertOptions | None = None,
    ) -> Any:
        """Make a rule of one of the kinds in the manual, such as sentiment. Ask for its `secret` now."""
        return rules.create(info.context.caller.id, kind=kind, url=url, name=name, enabled=enabled, **given(options))

    @kit.field(AlertRow, cost=costs.ALERT_RULE)
    def change_alert(
        self,
        info: strawberry.Info,
        id: int,
        url: str | None = None,
        name: str | None = None,
        enabled: bool | None = None,
        options: AlertOptions | None = None,
    ) -> Any:
        """Change, pause or resume a rule."""
        return rules.change(info.context.caller.id, id, url=url, name=name, enabled=enabled, **given(options))

    @kit.field(bool)
    def delete_alert(self, info: strawberry.Info, id: int) -> Any:
        """Delete a rule and its log."""
        rules.delete(info.context.caller.id, id)
        return True

    @kit.field(AlertRow)
    def rotate_alert_secret(self, info: strawberry.Info, id: int) -> Any:
        """Replace a rule's secret. For a day, webhooks are signed with the old one as well."""
        return rules.rotate_secret(info.context.caller.id, id)

    @kit.field(AlertDeliveryRow)
    def test_alert(self, info: strawberry.Info, id: int) -> Any:
        """Send a webhook of type `test`."""
        return deliveries.send_test(rules.get_rule(info.context.caller.id, id))

    @kit.field(AlertDeliveryRow)
    def resend_alert(self, info: strawberry.Info, id: int, delivery: str) -> Any:
        """Send a webhook again, with the same id and body."""
        return deliveries.send_again(rules.get_rule(info.context.caller.id, id), delivery)
