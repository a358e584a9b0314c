// One firing: its input, its output, and the chain of causes that led to it.

import { api, path, unlessGone } from "../api.js";
import { stateBadge } from "../components/badge.js";
import { jsonBlock } from "../components/code.js";
import { eventName } from "../components/event-table.js";
import { isOpen, runTime } from "../components/firing-table.js";
import { icon } from "../components/icon.js";
import { card, facts, muted, notice, pageHeader } from "../components/layout.js";
import { eventLink, firingLink, targetLink, triggerLink } from "../components/link.js";
import { live } from "../components/live.js";
import { fullTime } from "../components/time.js";
import { cancelButton, retryButton } from "../dialogs/firing-actions.js";
import { h } from "../dom.js";
import { session } from "../session.js";

const LONGEST_CHAIN = 8;
const ERRORS = { dead: "It could not be started", failed: "The workflow failed" };

export async function render({ id, signal }) {
  let causes;
  const { element } = await live({
    signal,
    seconds: 1,
    async load() {
      const firing = await api.get(path`/firings/${id}`);
      causes ??= await causesOf(firing, LONGEST_CHAIN);
      return firing;
    },
    isDue: isOpen,
    draw: (firing, refresh) => draw(firing, causes, refresh),
  });
  return element;
}

/** The steps before a firing, oldest first. */
async function causesOf({ caused_by: parentId, event_position: position, trigger_name }, depth) {
  const [explanation, parent] = await Promise.all([
    position && unlessGone(api.get(path`/events/${position}`)),
    parentId && depth > 0 && unlessGone(api.get(path`/firings/${parentId}`)),
  ]);
  const event = explanation?.event;
  return [
    parent && [await causesOf(parent, depth - 1), firingStep(parent, firingLink(parent.id))],
    parentId && !parent && step("firing", muted("An earlier firing, no longer kept")),
    event && step("event", eventLink(position, eventName(event)), muted(`from ${event.source}`)),
    position && !event && step("event", muted("An event that is no longer kept")),
    !position && step("play", "Started by hand"),
    trigger_name && step("reactive", "Trigger ", triggerLink(trigger_name)),
  ];
}

function step(symbol, ...content) {
  return h("li", icon(symbol), h("div", content));
}

function firingStep(firing, name) {
  return step("firing", name, " of ", targetLink(firing.target_name), stateBadge(firing.status));
}

function draw(firing, causes, refresh) {
  const { status, error } = firing;
  const action = isOpen(firing) ? cancelButton : retryButton;
  return [
    pageHeader({
      title: `Firing ${firing.id.slice(-8)}`,
      parent: { route: "/firings", text: "Firings" },
      marks: stateBadge(status),
      actions: session.may("admin") && action(firing, refresh),
    }),
    error && notice(status in ERRORS ? "bad" : "warn", ERRORS[status] ?? "The last error", error),
    h(
      "div.columns",
      card({ title: "Input" }, jsonBlock(firing.input, "input")),
      card({ title: "Output" }, output(firing)),
    ),
    h(
      "div.columns",
      card({ title: "Details" }, details(firing)),
      card({ title: "Chain of causes" }, h("ol.chain", causes, firingStep(firing, "This firing"))),
    ),
  ];
}

function output(firing) {
  if (firing.output !== null || firing.status === "succeeded") {
    return jsonBlock(firing.output, "output");
  }
  if (firing.status === "delivered") return muted("It was handed over, and is not followed.");
  return muted(isOpen(firing) ? "It has not finished yet." : "There is none.");
}

function details(firing) {
  return facts({
    Id: h("code", firing.id),
    Target: [`the ${firing.target_type} `, targetLink(firing.target_name)],
    "Retry of": firing.retry_of && firingLink(firing.retry_of),
    Attempts: firing.attempts,
    Created: fullTime(firing.created_at),
    Started: fullTime(firing.started_at),
    Finished: fullTime(firing.finished_at),
    Took: runTime(firing),
    Execution: firing.execution_arn && h("code", firing.execution_arn),
  });
}
