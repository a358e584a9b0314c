"""Which state a trigger keeps through an edit.

Each stage keeps its state under a scope, a name that is never used twice. To drop a stage's
state is to give it a new scope.
"""

from collections.abc import Callable

from tocsin.model.json import Json, JsonObject

_DROPPED_BY_PAUSE = {"threshold", "debounce", "schedule", "deadman", "early"}


def _configs(spec: JsonObject) -> dict[str, Json]:
    """For each stage that the trigger has, the settings that its state depends on."""
    dedup = spec.get("dedup_key") and [spec["dedup_key"], spec.get("dedup_window_seconds")]
    schedule = spec.get("schedule_config")
    configs = {
        "dedup": dedup or spec.get("webhook"),
        "threshold": spec.get("threshold"),
        "debounce": spec.get("debounce"),
        "throttle": spec.get("throttle"),
        "schedule": schedule and {**schedule, "note": None},
        "deadman": spec.get("deadman_config"),
        "early": spec.get("deadman_config"),
    }
    is_paused = not spec.get("is_active")
    return {
        stage: config
        for stage, config in configs.items()
        if config and not (is_paused and stage in _DROPPED_BY_PAUSE)
    }


def assign_scopes(
    spec: JsonObject, earlier: JsonObject, scopes: dict[str, str], new_scope: Callable[[], str]
) -> dict[str, str]:
    """The scopes for `spec`, given those of the `earlier` version."""
    before = _configs(earlier)
    return {
        stage: scopes[stage] if stage in scopes and before.get(stage) == config else new_scope()
        for stage, config in _configs(spec).items()
    }
