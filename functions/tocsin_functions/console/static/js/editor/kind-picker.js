// Chooses a new trigger's kind. What was typed for another kind is kept until the page is left.

import { kindLabel } from "../components/badge.js";
import { h } from "../dom.js";
import { kindOf } from "./sections.js";

const KINDS = {
  reactive: { text: "An event happens", start: {} },
  scheduled: {
    text: "A time comes",
    start: {
      schedule_config: {
        cron: "0 9 * * *",
        timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
      },
    },
  },
  proactive: {
    text: "An event fails to come",
    start: { deadman_config: { within_seconds: 3600, recurring: true } },
  },
};

/** Returns a function that draws the picker. */
export function kindPicker(form, onChosen) {
  const setAside = {};

  function choose(kind) {
    const former = kindOf(form.value);
    if (kind === former) return;
    const names = ["event_type", "webhook", ...Object.keys(KINDS[former].start)];
    setAside[former] = Object.fromEntries(names.map((name) => [name, form.get(name)]));
    for (const name of names) form.set(name, undefined);
    for (const entry of Object.entries(setAside[kind] ?? KINDS[kind].start)) form.set(...entry);
    onChosen();
  }

  const choice = ([kind, { text }]) => {
    const pressed = String(kind === kindOf(form.value));
    const attributes = { type: "button", "aria-pressed": pressed, onclick: () => choose(kind) };
    return h("button", attributes, kindLabel(kind), " ", h("small", text));
  };
  const attributes = { role: "group", "aria-label": "Kind" };
  return () => h("div.choices", attributes, Object.entries(KINDS).map(choice));
}
