from typing import Any

import django.core.validators
from django.db import migrations, models

# The coins and aliases that release 0.1.0 brought.
SHIPPED = {
    "BTC": ["Bitcoins", "XBT"],
    "ETH": ["Ether", "Etherium", "ETH2"],
    "XRP": ["Ripple", "XRPL"],
    "BNB": ["Binance Coin"],
    "SOL": [],
    "DOGE": ["Dogecoins"],
    "ADA": [],
    "TRX": [],
    "LINK": [],
    "AVAX": [],
    "XLM": ["Stellar Lumens", "Lumens"],
    "SUI": [],
    "BCH": ["BitcoinCash", "Bcash"],
    "HBAR": ["Hedera Hashgraph"],
    "LTC": ["Litecoins"],
    "TON": ["The Open Network"],
    "SHIB": ["ShibaInu", "Shiba"],
    "DOT": [],
    "UNI": [],
    "NEAR": ["NEARProtocol"],
    "XMR": [],
    "ETC": ["EthereumClassic", "ETH Classic"],
    "APT": [],
    "ICP": [],
    "AAVE": [],
    "ATOM": [],
    "ARB": [],
    "OP": [],
    "ALGO": [],
    "FIL": [],
    "ONE": ["Harmony One"],
    "SAND": ["Sandbox", "TheSandbox"],
    "MANA": [],
    "APE": [],
    "PEPE": ["Pepecoin"],
    "DASH": [],
    "EOS": ["EOSIO"],
    "USDT": ["Tethers"],
    "USDC": [],
    "DAI": [],
}


def mark_shipped(apps: Any, schema_editor: Any) -> None:
    for symbol, aliases in SHIPPED.items():
        apps.get_model("markets", "Coin").objects.filter(symbol=symbol).update(shipped=aliases)


class Migration(migrations.Migration):
    dependencies = [
        ("markets", "0003_periods_and_undo"),
    ]

    operations = [
        migrations.CreateModel(
            name="Proposal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "symbol",
                    models.CharField(
                        max_length=15,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator("\\A[A-Z0-9]+\\Z", "Use letters and digits only.")
                        ],
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("rank", models.PositiveIntegerField(null=True)),
                ("market_cap", models.FloatField(help_text="US dollars", null=True)),
                ("exchanges", models.JSONField(default=list, help_text="Those that list it.")),
                (
                    "cashtags",
                    models.PositiveIntegerField(
                        default=0, help_text="Authors who used its cashtag, on its busiest day."
                    ),
                ),
                ("first_seen", models.DateTimeField()),
                ("dismissed", models.BooleanField(default=False, help_text="A dismissed coin is not proposed again.")),
            ],
            options={
                "verbose_name": "proposed coin",
            },
        ),
        migrations.AddField(
            model_name="alias",
            name="kind",
            field=models.CharField(
                choices=[("name", "Another name"), ("ticker", "A former or new ticker"), ("not", "Not the coin")],
                default="name",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="coin",
            name="added_at",
            field=models.DateTimeField(editable=False, help_text="Empty if it was there from the start.", null=True),
        ),
        migrations.AddField(
            model_name="coin",
            name="market_cap",
            field=models.FloatField(editable=False, help_text="US dollars", null=True),
        ),
        migrations.AddField(
            model_name="coin",
            name="rank",
            field=models.PositiveIntegerField(blank=True, help_text="By market cap; 1 is the largest.", null=True),
        ),
        migrations.AddField(
            model_name="coin",
            name="shipped",
            field=models.JSONField(
                editable=False,
                help_text="The aliases that releases brought, so that a deleted one stays so. Null for an admin's coin.",
                null=True,
            ),
        ),
        migrations.AddConstraint(
            model_name="alias",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "ticker")), fields=("text",), name="one_coin_per_ticker"
            ),
        ),
        migrations.RunPython(mark_shipped, migrations.RunPython.noop),
    ]
