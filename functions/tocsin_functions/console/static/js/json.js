// JSON that keeps what it is given. A number that JavaScript would write differently
// (9007199254740993, 7.0) is held as its source text, and written back as it came.

export const keepsNumbers = "rawJSON" in JSON;

export function parse(text) {
  return JSON.parse(text, (_key, value, { source }) =>
    typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value,
  );
}

export function pretty(value) {
  return JSON.stringify(value, null, 2);
}

export function same(one, other) {
  return JSON.stringify(one ?? null) === JSON.stringify(other ?? null);
}

export function typeOf(value) {
  if (value === null) return "null";
  if (JSON.isRawJSON(value)) return "number";
  return Array.isArray(value) ? "array" : typeof value;
}

export function toNumber(value) {
  return JSON.isRawJSON(value) ? Number(value.rawJSON) : value;
}

/** The top-level fields that differ, as a PATCH takes them: `null` clears one. */
export function changes(before, after) {
  const names = new Set([...Object.keys(before), ...Object.keys(after)]);
  const changed = [...names].filter((name) => !same(before[name], after[name]));
  return Object.fromEntries(changed.map((name) => [name, after[name] ?? null]));
}
