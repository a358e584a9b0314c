// What a trigger listens to and how it is doing, for its row and for its page.

import { api, path } from "../api.js";
import { h } from "../dom.js";
import { duration, listOf } from "../format.js";
import { session } from "../session.js";
import { badge } from "./badge.js";
import { whileBusy } from "./button.js";
import { commaSeparated } from "./link.js";

export function activeSwitch({ name, is_active: isActive }, refresh) {
  if (!session.may("admin")) return isActive ? badge("on", "good") : badge("off");
  const toggle = async () => {
    await api.patch(path`/triggers/${name}`, { is_active: !isActive });
    await refresh();
  };
  return h("button.switch", {
    type: "button",
    role: "switch",
    "aria-checked": String(isActive),
    "aria-label": `${name} is on`,
    onclick: ({ currentTarget }) => whileBusy(currentTarget, toggle),
  });
}

export function typeNames(types) {
  return commaSeparated(listOf(types).map((type) => h("code", type)));
}

export function firesWhen(trigger) {
  const { schedule_config: schedule, deadman_config: deadman, webhook } = trigger;
  if (schedule) return [h("code", schedule.cron), ` in ${schedule.timezone}`];
  if (!deadman) return [typeNames(trigger.event_type), webhook && ` from ${webhook}`];
  const silence = ["no ", typeNames(deadman.watch_event_type)];
  const window = duration(deadman.within_seconds);
  if (!deadman.after_event_type) return [silence, ` for ${window}`];
  return [silence, ` within ${window} of `, typeNames(deadman.after_event_type)];
}

export function troubles({ disabled_reason: reason, last_error: error }) {
  return [
    reason && { tone: "warn", title: "Turned off", text: reason },
    error && { tone: "bad", title: "Last run failed", text: error },
  ].filter(Boolean);
}
