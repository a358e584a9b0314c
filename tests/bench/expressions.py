"""An input of three expressions, beside one of three templates."""

from functools import partial

from tests.bench.figures import Figure, rates_compared
from tests.bench.orders import trigger_for
from tests.bench.rig import new_rig
from tests.bench.slices import SlicedBacklog
from tests.bench.timing import alternate, pooled

EVENTS = 10_000
ROUNDS = 10
TEMPLATES = {"total": "{{data.total}}", "skus": "{{data.lines.0.sku}}", "day": "{{event.time}}"}
EXPRESSIONS = {
    "total": "{% data.total / 100 %}",
    "skus": "{% [data.lines.sku] %}",
    "day": "{% $fromMillis($toMillis(event.time), '[D01].[M01].[Y0001]') %}",
}


def mapping_with(mapping: dict, account: int) -> dict:
    return trigger_for(account) | {"input_mapping": mapping}


def sample() -> list[list[float]]:
    with new_rig() as first, new_rig() as second:
        sides = [
            SlicedBacklog(rig, EVENTS, 1, trigger=partial(mapping_with, mapping))
            for rig, mapping in ((first, EXPRESSIONS), (second, TEMPLATES))
        ]
        return alternate(ROUNDS, *(side.rate for side in sides))


def figures(samples: list[list[list[float]]]) -> list[Figure]:
    name = "Deciding, all firing, 3 expressions / 3 templates"
    return [rates_compared(name, *pooled(samples), at_least=0.2)]
