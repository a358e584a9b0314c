// One trigger: what it does, what it made of recent events, and what it has fired.

import { api, path, withQuery } from "../api.js";
import { kindLabel } from "../components/badge.js";
import { button, iconButton, linkButton } from "../components/button.js";
import { jsonBlock } from "../components/code.js";
import { deadlines } from "../components/deadlines.js";
import { eventTable } from "../components/event-table.js";
import { firingTable } from "../components/firing-table.js";
import { card, empty, facts, notice, pageHeader, warnings } from "../components/layout.js";
import { targetLink } from "../components/link.js";
import { live } from "../components/live.js";
import { fullTime } from "../components/time.js";
import { activeSwitch, firesWhen, troubles } from "../components/trigger-state.js";
import { backfillDialog, canBackfill } from "../dialogs/backfill.js";
import { deleteDialog } from "../dialogs/delete.js";
import { dryRunDialog, runNowDialog } from "../dialogs/dry-run.js";
import { deadFiringButtons } from "../dialogs/firing-actions.js";
import { h } from "../dom.js";
import { definitionOf } from "../editor/definition.js";
import { duration, plural } from "../format.js";
import { eventsHeardBy } from "../heard.js";
import { go } from "../router.js";
import { session } from "../session.js";

export async function render({ id: name, signal }) {
  let trigger;
  const load = async () => (trigger = await api.get(path`/triggers/${name}`));
  const top = await live({ signal, load, draw: summary });
  const parts = await Promise.all([
    trigger.kind === "proactive" && deadlines(name, signal),
    recentEvents(() => trigger, signal),
    recentFirings(name, signal),
  ]);
  return [top.element, parts];
}

function summary(trigger, refresh) {
  return [
    pageHeader({
      title: trigger.name,
      lead: trigger.description,
      parent: { route: "/triggers", text: "Triggers" },
      marks: activeSwitch(trigger, refresh),
      actions: actions(trigger),
    }),
    troubles(trigger).map(({ tone, title, text }) => notice(tone, title, text)),
    warnings(trigger.warnings),
    h(
      "div.columns",
      card({ title: "What it does" }, behaviour(trigger)),
      card({ title: "Definition" }, h("div.short", jsonBlock(definitionOf(trigger), "definition"))),
    ),
  ];
}

function actions(trigger) {
  const route = path`/triggers/${trigger.name}`;
  const test = button("Test", () => dryRunDialog(trigger), { symbol: "play" });
  if (!session.may("admin")) return [test, linkButton("Try a change", `${route}/edit`)];
  const text = "Its held events and deadlines are dropped. Firings already made go on.";
  const remove = () => deleteDialog(trigger.name, route, text, () => go("/triggers"));
  return [
    test,
    button("Run now", () => runNowDialog(trigger), { symbol: "firing" }),
    canBackfill(trigger) && button("Backfill", () => backfillDialog(trigger), { symbol: "retry" }),
    linkButton("Edit", `${route}/edit`, { look: "primary", symbol: "edit" }),
    iconButton("trash", "Delete", remove),
  ];
}

function behaviour(trigger) {
  const { threshold, debounce, throttle, dedup_key: key } = trigger;
  const code = (text) => text && h("code", text);
  return facts({
    Kind: kindLabel(trigger.kind),
    When: firesWhen(trigger),
    Note: trigger.schedule_config?.note,
    Source: code(trigger.source_pattern),
    Filter: code(trigger.event_filter && JSON.stringify(trigger.event_filter)),
    Condition: code(trigger.condition),
    Deduplicated: key && ["by ", code(key), ` for ${duration(trigger.dedup_window_seconds)}`],
    Threshold:
      threshold && `${plural(threshold.count, "event")} in ${duration(threshold.within_seconds)}`,
    Debounce: debounce && `${duration(debounce.seconds)} of quiet`,
    Throttle:
      throttle && `${plural(throttle.limit, "start")} in ${duration(throttle.period_seconds)}`,
    Starts: [`the ${trigger.target_type} `, targetLink(trigger.target_name)],
    Next: fullTime(trigger.next_fire_time),
    "Last fired": fullTime(trigger.last_fired_at) ?? "never",
    Changed: fullTime(trigger.updated_at),
  });
}

async function recentEvents(trigger, signal) {
  const drawTable = eventTable({ signal, trigger: trigger().name });
  const nothing = { title: "No recent events", text: "Each one shows here, with its verdict." };
  const { element } = await live({
    signal,
    load: () => eventsHeardBy(trigger(), 8),
    draw: (events) => (events.length ? drawTable(events) : empty(nothing)),
  });
  return card({ title: "Recent events", flush: true }, element);
}

async function recentFirings(name, signal) {
  const route = withQuery("/firings", { trigger: name });
  const draw = ({ items }, refresh) => {
    const mayRetry = session.may("admin") && items.some(({ status }) => status === "dead");
    const all = items.length > 0 && linkButton("See all", route, { look: "small" });
    const actions = [mayRetry && deadFiringButtons(name, refresh, "small"), all];
    return card(
      { title: "Recent firings", flush: true, actions },
      items.length
        ? firingTable(items, { without: "Trigger" })
        : empty({ title: "No firings yet" }),
    );
  };
  const load = () => api.log("/firings", { trigger: name }, 8);
  return (await live({ signal, seconds: 3, load, draw })).element;
}
