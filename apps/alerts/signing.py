"""Standard Webhooks signatures. Secrets are derived, not stored, so the database alone cannot forge a webhook."""

import secrets
from base64 import b64encode
from datetime import timedelta

from standardwebhooks import Webhook

from apps.alerts.models import Delivery
from apps.core import clock
from apps.core.hashing import keyed_digest

OVERLAP = timedelta(days=1)
"""How long a replaced secret goes on signing beside the new one."""


def new_salt() -> str:
    return secrets.token_hex(16)


def secret(salt: str) -> str:
    return "whsec_" + b64encode(keyed_digest(f"webhook\0{salt}")).decode()


def headers(delivery: Delivery) -> dict[str, str]:
    rule, now = delivery.rule, clock.now()
    salts = [rule.salt, rule.previous_salt] if rule.rotated_at and now < rule.rotated_at + OVERLAP else [rule.salt]
    signatures = [Webhook(secret(salt)).sign(delivery.message_id, now, delivery.body) for salt in salts]
    return {
        "webhook-id": delivery.message_id,
        "webhook-timestamp": str(clock.epoch(now)),
        "webhook-signature": " ".join(signatures),
    }
