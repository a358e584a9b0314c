"""The senders of webhooks: how each proves a delivery, names its event and marks a repeat."""

from tocsin.rules.providers.custom import Custom, hash_secret
from tocsin.rules.providers.github import GitHub
from tocsin.rules.providers.provider import Delivery, Provider
from tocsin.rules.providers.slack import Slack
from tocsin.rules.providers.standard import Standard
from tocsin.rules.providers.stripe import Stripe

__all__ = ["PROVIDERS", "Delivery", "Provider", "hash_secret"]

PROVIDERS: dict[str, Provider] = {
    "custom": Custom(),
    "github": GitHub(),
    "slack": Slack(),
    "stripe": Stripe(),
    "standard": Standard(),
}
