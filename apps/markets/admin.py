from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from apps.markets import data_version
from apps.markets.coins import MARKET
from apps.markets.models import Alias, Coin


class CoinForm(forms.ModelForm):
    def clean_symbol(self) -> str:
        symbol = self.cleaned_data["symbol"].upper()
        if symbol == MARKET:
            raise forms.ValidationError(f"{MARKET} is the market-wide series.")
        return symbol


class AliasForm(forms.ModelForm):
    def clean_text(self) -> str:
        """Django compares only the rows on the page, which may be out of date or sent twice."""
        text = self.cleaned_data["text"]
        if Alias.objects.filter(coin=self.instance.coin_id, text=text).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("The coin already has this alias.")
        return text


class AliasInline(admin.TabularInline):
    model = Alias
    form = AliasForm
    extra = 1


@admin.register(Coin)
class CoinAdmin(admin.ModelAdmin):
    form = CoinForm
    inlines = [AliasInline]
    list_display = ["symbol", "name", "also_called", "active"]
    list_filter = ["active"]
    search_fields = ["symbol", "name", "aliases__text"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).prefetch_related("aliases")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["symbol"] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """History refers to a coin for ever, so it is made inactive instead."""
        return False

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        data_version.bump()

    def also_called(self, coin: Coin) -> str:
        return ", ".join(alias.text for alias in coin.aliases.all())
