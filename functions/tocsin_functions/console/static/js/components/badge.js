// A firing's status, a verdict or a kind, each always in the same colour.

import { h } from "../dom.js";
import { icon } from "./icon.js";

const TONES = {
  good: ["succeeded", "delivered", "fired", "reset", "disarmed"],
  info: ["queued", "started", "pending", "held", "armed"],
  warn: ["throttled", "loop"],
  bad: ["failed", "dead", "error"],
};

export const KINDS = { reactive: "Event", scheduled: "Schedule", proactive: "Deadman" };

export function badge(text, tone = "plain") {
  return h(`span.badge.${tone}`, text);
}

export function stateBadge(state, number) {
  const tone = Object.keys(TONES).find((each) => TONES[each].includes(state));
  const words = state.replaceAll("_", " ");
  return badge(number === undefined ? words : `${number} ${words}`, tone);
}

export function kindLabel(kind) {
  return h("span.kind", icon(kind), KINDS[kind]);
}
