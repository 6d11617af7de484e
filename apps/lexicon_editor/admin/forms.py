from typing import Any

from django import forms

from apps.core.errors import Invalid
from apps.documents.records import KINDS
from apps.lexicon.changes import MAX_VALENCE, Change, Key, clean
from apps.lexicon.models import MAX_REASON_LENGTH, MAX_TERM_LENGTH
from apps.markets.coins import symbols_by_ticker


class ChangeForm(forms.Form):
    """One change. Once valid, it is in `change`, and `changes` also removes the override that it was made from."""

    term = forms.CharField(
        label="Word or phrase",
        max_length=MAX_TERM_LENGTH,
        widget=forms.TextInput({"autofocus": True, "autocomplete": "off", "placeholder": "rug pull"}),
    )
    valence = forms.FloatField(required=False, min_value=-MAX_VALENCE, max_value=MAX_VALENCE)
    coin = forms.ChoiceField(required=False)
    kind = forms.ChoiceField(
        label="Source kind", required=False, choices=[("", "All kinds"), *((kind, kind) for kind in KINDS)]
    )
    reason = forms.CharField(label="Why", required=False, max_length=MAX_REASON_LENGTH)
    base_version = forms.IntegerField(min_value=1, widget=forms.HiddenInput)
    was_term, was_coin, was_kind = (forms.CharField(required=False, widget=forms.HiddenInput) for _ in range(3))

    def __init__(self, data: Any = None, **options: Any) -> None:
        super().__init__(data, **options)
        self._coins = symbols_by_ticker()
        # The coin asked for is listed even if it is retired, so that its overrides can be removed.
        symbols = sorted({*self._coins.values(), (data or self.initial).get("coin") or ""} - {""})
        self.fields["coin"].choices = [("", "All coins"), *((symbol, symbol) for symbol in symbols)]  # type: ignore[attr-defined]

    def clean(self) -> None:
        given, removing = self.cleaned_data, self.data.get("action") == "remove"
        if "valence" in given and given["valence"] is None and not removing:
            self.add_error("valence", f"Give a number from -{MAX_VALENCE} to {MAX_VALENCE}.")
        if not self.errors:
            try:
                valence = None if removing else given["valence"]
                self.change = clean(Change(given["term"], valence, given["coin"], given["kind"]), self._coins)
            except Invalid as error:
                self.add_error(error.field, str(error))
                return
            was = Key(given["was_term"], given["was_coin"] or None, given["was_kind"] or None)
            moved = [Change(was.term, None, was.coin, was.kind)] if was.term and was != self.change.key else []
            self.changes = [*moved, self.change]
