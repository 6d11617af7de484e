from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import F, QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator

from apps.core import clock
from apps.core.errors import Invalid
from apps.markets import data_version, proposals
from apps.markets.editing import MAX_ALIASES, clean_name, clean_ticker
from apps.markets.models import Alias, Coin, Proposal

_LARGEST_FIRST = F("rank").asc(nulls_last=True)


def _free_ticker(text: str, *, alias: int = 0) -> str:
    try:
        ticker = clean_ticker(text)
    except Invalid as error:
        raise forms.ValidationError(str(error)) from None
    tickers = Alias.objects.filter(kind=Alias.Kind.TICKER, text=ticker).exclude(pk=alias)
    if other := Coin.objects.filter(symbol=ticker).first() or Coin.objects.filter(aliases__in=tickers).first():
        raise forms.ValidationError(f"{ticker} is already {other.name} ({other.symbol}).")
    return ticker


def _name(text: str) -> str:
    try:
        return clean_name(text)
    except Invalid as error:
        raise forms.ValidationError(str(error)) from None


class NamedForm(forms.ModelForm):
    def clean_name(self) -> str:
        return _name(self.cleaned_data["name"])


class CoinForm(NamedForm):
    def clean_symbol(self) -> str:
        return _free_ticker(self.cleaned_data["symbol"])


class AliasForm(forms.ModelForm):
    def clean_text(self) -> str:
        """Django compares only the rows on the page, which may be out of date or sent twice."""
        text = self.cleaned_data["text"]
        is_ticker = self["kind"].data == Alias.Kind.TICKER
        text = _free_ticker(text, alias=self.instance.pk or 0) if is_ticker else _name(text)
        if Alias.objects.filter(coin=self.instance.coin_id, text=text).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("The coin already has this alias.")
        return text


class AliasInline(admin.TabularInline):
    model = Alias
    form = AliasForm
    extra = 1
    max_num = MAX_ALIASES


@admin.display(description="Market cap", ordering="market_cap")
def dollars(coin: Coin | Proposal) -> str:
    return "-" if coin.market_cap is None else f"${coin.market_cap:,.0f}"


@admin.register(Coin)
class CoinAdmin(admin.ModelAdmin):
    form = CoinForm
    inlines = [AliasInline]
    list_display = ["symbol", "name", "rank", dollars, "also_called", "active"]
    list_filter = ["active"]
    search_fields = ["symbol", "name", "aliases__text"]
    ordering = [_LARGEST_FIRST, "id"]
    actions = ["switch_on", "switch_off"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).prefetch_related("aliases")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["symbol"] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """History refers to a coin for ever, so it is made inactive instead."""
        return False

    def save_model(self, request: HttpRequest, obj: Coin, form: Any, change: bool) -> None:
        obj.added_at = obj.added_at if change else clock.now()
        super().save_model(request, obj, form, change)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        data_version.bump()

    def also_called(self, coin: Coin) -> str:
        names = [alias.text for alias in coin.aliases.all() if alias.kind != Alias.Kind.NOT]
        return Truncator(", ".join(names)).chars(50)

    @admin.action(description="Switch on the selected coins", permissions=["change"])
    def switch_on(self, request: HttpRequest, chosen: QuerySet[Coin]) -> None:
        self._switch(request, chosen, active=True)

    @admin.action(description="Switch off the selected coins", permissions=["change"])
    def switch_off(self, request: HttpRequest, chosen: QuerySet[Coin]) -> None:
        self._switch(request, chosen, active=False)

    def _switch(self, request: HttpRequest, chosen: QuerySet[Coin], *, active: bool) -> None:
        count = chosen.update(active=active)
        data_version.bump()
        messages.success(request, f"Switched {count:,} {'on' if active else 'off'}.")


class DismissedFilter(admin.SimpleListFilter):
    title = "answer"
    parameter_name = "dismissed"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Dismissed")]

    def choices(self, changelist: Any) -> Any:
        waiting, *others = super().choices(changelist)
        return [waiting | {"display": "Waiting"}, *others]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(dismissed=self.value() == "yes")


@admin.register(Proposal)
class ProposalAdmin(admin.ModelAdmin):
    form = NamedForm
    fields = ["symbol", "name", "dismissed"]
    readonly_fields = ["symbol"]
    list_display = ["symbol", "name", "rank", dollars, "listed_on", "cashtags", "first_seen"]
    list_filter = [DismissedFilter]
    search_fields = ["symbol", "name"]
    ordering = [_LARGEST_FIRST, "-cashtags", "symbol"]
    actions = ["accept", "dismiss"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """A deleted one would be proposed again."""
        return False

    def has_accept_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("markets.add_coin")

    def listed_on(self, proposal: Proposal) -> str:
        return ", ".join(proposal.exchanges)

    @admin.action(description="Add the selected as coins", permissions=["accept"])
    def accept(self, request: HttpRequest, chosen: QuerySet[Proposal]) -> None:
        added, problems = proposals.accept(chosen)
        if added:
            messages.success(request, f"Added {added:,}. Stored documents are now read again for them.")
        for problem in problems[:20]:
            messages.error(request, problem)

    @admin.action(description="Dismiss the selected", permissions=["change"])
    def dismiss(self, request: HttpRequest, chosen: QuerySet[Proposal]) -> None:
        messages.success(request, f"Dismissed {chosen.update(dismissed=True):,}.")
