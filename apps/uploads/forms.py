import re
from typing import Any

from django import forms

from apps.core.errors import Invalid
from apps.documents.imports import given
from apps.documents.models import MAX_NAME_LENGTH, Content
from apps.documents.records import KINDS
from apps.markets.candles import DOLLARS, STORED_INTERVALS
from apps.markets.files.spacing import spoken
from apps.markets.importing import MAX_DELAY_HOURS, indicator_name, label
from apps.markets.indicators import PERIODS
from apps.markets.models import Coin
from apps.tables.dates import find_zone
from apps.tables.options import column_choice
from apps.uploads.models import Upload
from apps.uploads.size_limit import MAX_UPLOAD

ONLY_FOR = {
    "source": "documents",
    "kind": "documents",
    "venue": "prices",
    "quote": "prices",
    "volume_unit": "prices",
    "force": "prices",
    "interval": "prices indicator",
    "first_day": "prices",
    "name": "indicator",
    "provider": "indicator",
    "credit": "indicator",
    "delay_hours": "indicator",
    "decimal": "prices indicator",
}
_FROM_FILE = ("", "As the file shows")


def _choice(*choices: tuple[str, str], **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(choices=[_FROM_FILE, *choices], required=False, **options)


class OptionsForm(forms.Form):
    """The import commands' options. Labels carry the command's spelling, which messages about a file refer to."""

    content = forms.ChoiceField(label="The file holds", choices=Content.choices)
    coin = forms.ModelChoiceField(
        Coin.objects.filter(active=True).order_by("symbol"),
        required=False,
        empty_label="None",
        help_text="Prices need one. For posts, the coin meant by those that name none. An indicator without one is "
        "market-wide.",
    )
    name = forms.CharField(
        label="Indicator", required=False, max_length=50, help_text="Such as tx_count or fear_greed."
    )
    source = forms.CharField(required=False, max_length=MAX_NAME_LENGTH, help_text="By default, the file's name.")
    kind = _choice(*((kind, kind) for kind in KINDS))
    venue = forms.CharField(required=False, max_length=50, help_text="By default, what the layout shows.")
    provider = forms.CharField(required=False, max_length=50, help_text="Providers' series are never joined.")
    quote = _choice(*((code, code) for code in DOLLARS), label="Currency (--quote)")
    interval = _choice(*((name, spoken(period)) for name, period in PERIODS.items()), label="Interval (--interval)")
    volume_unit = forms.CharField(required=False, max_length=15, help_text="The coin, a dollar, or contracts.")
    credit = forms.CharField(required=False, max_length=300, help_text="The credit that the provider asks for.")
    delay_hours = forms.FloatField(
        label="Delay in hours",
        required=False,
        min_value=0,
        max_value=MAX_DELAY_HOURS,
        help_text="From a period's end until its value is published. By default 6, or 0 for periods under a day.",
    )
    first_day = forms.DateField(
        label="First day (--first-day)", required=False, help_text="Only for a file without dates: YYYY-MM-DD."
    )
    mapping = forms.CharField(
        label="Columns (--map)",
        required=False,
        max_length=2000,
        widget=forms.Textarea({"rows": 2, "cols": 40}),
        help_text="One FIELD=COLUMN a line, such as text=body. Choose a sheet or a JSON key with rows=NAME.",
    )
    timezone = forms.CharField(
        label="Zone (--timezone)",
        required=False,
        max_length=60,
        help_text="For times that state none. By default, UTC.",
    )
    date_order = _choice(
        ("dmy", "Day first (dmy)"),
        ("mdy", "Month first (mdy)"),
        ("ymd", "Year first (ymd)"),
        label="Dates (--date-order)",
    )
    decimal = _choice(("point", "Point: 1,234.5"), ("comma", "Comma: 1.234,5"), label="Numbers (--decimal)")
    encoding = forms.CharField(
        label="Encoding (--encoding)",
        required=False,
        max_length=30,
        help_text="Such as cp1252. By default, told from the file.",
    )
    force = forms.BooleanField(
        label="Insist (--force)", required=False, help_text="Accept prices that seem to be another coin's."
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name in self.fields.keys() & ONLY_FOR.keys():
            self.fields[name].widget.attrs["data-only-for"] = ONLY_FOR[name]

    @classmethod
    def showing(cls, upload: Upload) -> "OptionsForm":
        mapping = "\n".join(f"{name}={column}" for name, column in upload.options.get("mapping", {}).items())
        return cls(initial={**upload.options, "mapping": mapping, "content": upload.content, "coin": upload.coin})

    def clean_mapping(self) -> dict[str, str]:
        """Advice in a message may be pasted as it stands."""
        parts = (part.strip() for part in re.split(r"--map |\n", self.cleaned_data["mapping"]))
        lines = [part[1:-1] if part[0] == part[-1] == "'" else part for part in parts if part]
        if not all("=" in line for line in lines):
            raise forms.ValidationError("Write one FIELD=COLUMN a line, such as text=body.")
        return dict(map(column_choice, lines))

    def clean_timezone(self) -> str:
        if (zone := self.cleaned_data["timezone"]) and not find_zone(zone):
            raise forms.ValidationError("Give a name such as Europe/Berlin, or an offset such as +04:00.")
        return zone

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        content = data.get("content")
        for name, contents in ONLY_FOR.items():
            if content not in contents.split():
                data.pop(name, None)
        if content == Content.PRICES and not data.get("coin"):
            self.add_error("coin", "Say which coin the prices are of.")
        if content == Content.PRICES and data.get("interval") not in ("", None, *STORED_INTERVALS):
            self.add_error("interval", "Candles are kept by hour or by day. Finer ones are summed by themselves.")
        if content == Content.INDICATOR and not data.get("name"):
            self.add_error("name", "Give the indicator a name.")
        for name in ("name", "venue", "provider"):
            try:
                if data.get(name):
                    data[name] = indicator_name(data[name]) if name == "name" else label(data[name], name)
            except Invalid as error:
                self.add_error(name, str(error))
        return data

    def apply(self, upload: Upload) -> None:
        data = self.cleaned_data
        upload.content, upload.coin = data["content"], data["coin"]
        upload.options = given({name: value for name, value in data.items() if name not in ("content", "coin", "file")})


class FileForm(OptionsForm):
    """The first step asks only for what a preview needs."""

    file = forms.FileField(
        widget=forms.FileInput({"data-max-bytes": MAX_UPLOAD}),
        help_text=f"CSV or JSON, packed or not; a workbook; Parquet or Feather. Up to {MAX_UPLOAD >> 20} MB.",
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields = {name: self.fields[name] for name in ("file", "content", "coin", "name")}
