"""Random triggers and edits, with windows so short that events often land on their edges."""

KEY = "{{data.key}}"
KEYS = ("x", "y")
NAMES = ("flow-1", "flow-2", "flow-3", "schedule", "deadman-1", "deadman-2")
TARGETS = ("plain", "limited", "unsteady")


def random_trigger(random, name, version, earlier):
    """An edit of `earlier`, if there is one, which changes one part and leaves the rest alone."""
    parts = _PARTS[name.partition("-")[0]](random) | {"target_name": random.choice(TARGETS)}
    is_active = random.random() < 0.8
    if earlier:
        changed = random.choice(sorted(parts))
        parts = {part: parts[part] if part == changed else earlier[part] for part in parts}
    return parts | {
        "description": version,
        "is_active": is_active,
        "dedup_key": KEY if parts.get("dedup_window_seconds") else None,
        "input_mapping": {
            "tenant": "{{event.tenantid}}",
            "trigger": name,
            "version": version,
            "of": _fired_for(parts),
        },
    }


def _fired_for(parts):
    if parts.get("schedule_config"):
        return "{{data.scheduled_time}}"
    if parts.get("deadman_config"):
        return ["{{data.key}}", "{{data.deadline}}"]
    return "{{events}}" if parts["debounce"] else "{{data.serial}}"


def _flow(random):
    def sometimes(value):
        return value if random.random() < 0.35 else None

    def seconds():
        return random.choice((10, 30, 120))

    def key():
        return random.choice((None, KEY))

    threshold = {"count": random.randint(2, 3), "within_seconds": seconds(), "key": key()}
    debounce = {"seconds": seconds(), "max_wait_seconds": 150, "key": key()}
    debounce |= {"max_events": random.randint(2, 5), "collect": "{{data.serial}}"}
    throttle = {"limit": random.randint(1, 2), "period_seconds": seconds(), "key": key()}
    return {
        "event_type": "thing",
        "event_filter": sometimes({"data.key": [random.choice(KEYS)]}),
        "dedup_window_seconds": sometimes(seconds()),
        "threshold": sometimes(threshold),
        "debounce": sometimes(debounce),
        "throttle": sometimes(throttle | {"excess": random.choice(("queue", "drop"))}),
    }


def _schedule(random):
    cron = f"*/{random.choice((2, 5, 20))} * * * *"
    return {
        "schedule_config": {"cron": cron, "catch_up": random.choice(("skip", "latest", "once"))}
    }


def _deadman(random):
    config = {
        "watch_event_type": "beat",
        "after_event_type": random.choice((None, "begin")),
        "within_seconds": random.choice((60, 120)),
        "key": random.choice((None, KEY)),
        "on_match": random.choice(("reset", "disarm")),
        "recurring": random.random() < 0.7,
    }
    return {"deadman_config": config}


_PARTS = {"flow": _flow, "schedule": _schedule, "deadman": _deadman}
