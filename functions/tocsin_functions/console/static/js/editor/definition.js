// The part of a trigger that users write.

const READ_ONLY = [
  "kind",
  "created_at",
  "updated_at",
  "next_fire_time",
  "last_fired_at",
  "last_error",
  "disabled_reason",
  "warnings",
];

// In these, as at the top, `null` means "not set". Anywhere else it is the user's own value.
const SETTINGS = ["schedule_config", "deadman_config", "threshold", "debounce", "throttle"];

export function definitionOf(trigger) {
  const written = Object.entries(withoutNulls(trigger))
    .filter(([name]) => !READ_ONLY.includes(name))
    .map(([name, value]) => [name, SETTINGS.includes(name) ? withoutNulls(value) : value]);
  return Object.fromEntries(written);
}

function withoutNulls(object) {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null));
}
