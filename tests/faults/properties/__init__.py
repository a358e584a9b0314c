"""Promises, over random triggers of every kind that hear one another."""

from tests.faults.properties import lateness, neighbours, packed, pending, renames, stats
from tests.faults.properties.history import random_history

CHECKS = {
    "renames": renames.check,
    "lateness": lateness.check,
    "pending": pending.check,
    "neighbours": neighbours.check,
    "packed": packed.check,
    "stats": stats.check,
}
SEEDS = {"lateness": 6, "pending": 3, "neighbours": 2, "packed": 2, "renames": 2, "stats": 3}
STEPS = 80


def holds(redis_url, name, seed):
    """Raises `AssertionError` if it does not. Returns counts of what the history reached."""
    history = random_history(seed, STEPS)
    try:
        return CHECKS[name](redis_url, history, seed)
    except Exception as error:
        error.add_note("\n".join([f"Seed {seed}:", *(str(tuple(step)) for step in history)]))
        raise
