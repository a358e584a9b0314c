"""Deciding with 10,000 triggers on one type, beside 10 of the same form."""

from tests.bench.figures import Figure, rates_compared
from tests.bench.orders import trigger_for
from tests.bench.rig import new_rig
from tests.bench.slices import SLICE, SlicedBacklog
from tests.bench.timing import alternate

EVENTS = 30_000
ROUNDS = 150


def by_prefix(account: int) -> dict:
    return trigger_for(account) | {
        "event_filter": {"data.account": [{"prefix": f"account-{account}"}]}
    }


def by_condition(account: int) -> dict:
    condition = f'data.account == "account-{account}"'
    return trigger_for(account) | {"event_filter": None, "condition": condition}


FORMS = {
    "an exact value": (trigger_for, 0.9),
    "a prefix": (by_prefix, 0.5),
    "== in a condition": (by_condition, 0.5),
}


def compare(form: str) -> list[Figure]:
    trigger, target = FORMS[form]
    with new_rig() as first, new_rig() as second:
        few = SlicedBacklog(first, EVENTS, trigger=trigger)
        many = SlicedBacklog(second, EVENTS, triggers=10_000, trigger=trigger)
        loading = SLICE / many.rate()
        with_few, with_many = alternate(ROUNDS, few.rate, many.rate)
    name = f"Deciding, 10,000 triggers / 10, told apart by {form}"
    return [
        rates_compared(name, with_many, with_few, at_least=target),
        Figure("Loading those 10,000, once a process", loading, "the first round", unit="s"),
    ]


def run() -> list[Figure]:
    return [figure for form in FORMS for figure in compare(form)]
