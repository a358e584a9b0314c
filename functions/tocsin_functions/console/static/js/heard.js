// The recent events that a trigger listens to, whatever it then made of them.

import { api } from "./api.js";
import { isListenedTo } from "./catalog.js";
import { listOf } from "./format.js";

const RECENT = "/triggers/events/recent";
// The log cannot be filtered by subject, so more is read than will be shown.
const READ_TO_SIFT = 50;
const MOST_PATTERNS = 5;

export async function eventsHeardBy(trigger, count) {
  if (trigger.kind === "reactive") return eventsThatFire(trigger, count);
  const { watch_event_type: watched, after_event_type: arming } = trigger.deadman_config ?? {};
  const [own, others] = await Promise.all([
    eventsThatFire(trigger, count),
    ofTypes([...listOf(watched), ...listOf(arming)], count),
  ]);
  return newest([...own, ...others], count);
}

/** For a schedule or a deadman, those are its own ticks and alarms. */
export async function eventsThatFire(trigger, count) {
  if (trigger.webhook) {
    const query = { type: "webhook.received", source: `webhook/${trigger.webhook}` };
    const { items } = await api.log(RECENT, query, READ_TO_SIFT);
    return items.filter(({ subject }) => isListenedTo(subject ?? "", trigger)).slice(0, count);
  }
  if (trigger.kind === "reactive") return ofTypes(listOf(trigger.event_type), count);
  const all = await ofTypes(listOf(trigger.event_type), READ_TO_SIFT);
  return all.filter(({ subject }) => subject === trigger.name).slice(0, count);
}

async function ofTypes(patterns, count) {
  if (patterns.length > MOST_PATTERNS) {
    const { items } = await api.log(RECENT, {}, READ_TO_SIFT);
    return items.filter(({ type }) => isListenedTo(type, { event_type: patterns })).slice(0, count);
  }
  const pages = await Promise.all(patterns.map((type) => api.log(RECENT, { type }, count)));
  return newest(
    pages.flatMap(({ items }) => items),
    count,
  );
}

function newest(events, count) {
  const distinct = [...new Map(events.map((event) => [event.position, event])).values()];
  const order = new Intl.Collator("en", { numeric: true }).compare;
  return distinct.sort((one, other) => order(other.position, one.position)).slice(0, count);
}
