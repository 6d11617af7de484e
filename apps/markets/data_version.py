"""The version of the market data, which ends cached replies when it changes."""

from apps.core import sql

QUERY = "SELECT number FROM markets_dataversion"


def bump() -> None:
    sql.rows(
        "INSERT INTO markets_dataversion (id, number) VALUES (1, 1)"
        " ON CONFLICT (id) DO UPDATE SET number = markets_dataversion.number + 1"
    )
