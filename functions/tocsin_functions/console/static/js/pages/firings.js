// The log of firings, by status, trigger and target.

import { api } from "../api.js";
import { firingTable, isOpen } from "../components/firing-table.js";
import { empty, pageHeader } from "../components/layout.js";
import { log } from "../components/log.js";
import { cancelButton, deadFiringButtons, retryButton } from "../dialogs/firing-actions.js";
import { fill, h } from "../dom.js";
import { sentence } from "../format.js";
import { searchInput, select, suggesting } from "../forms/fields.js";
import { debounced } from "../forms/settled.js";
import { rememberQuery } from "../router.js";
import { session } from "../session.js";

const STATUSES = ["queued", "started", "succeeded", "failed", "delivered", "dead", "cancelled"];

export async function render({ query, signal }) {
  const filters = { status: query.status, trigger: query.trigger, target: query.target };
  const refresh = () => view.refresh();
  const action = session.may("admin") && ((firing) => rowAction(firing, refresh));
  const [triggers, targets, view] = await Promise.all([
    api.get("/triggers", { limit: 500 }),
    api.get("/targets", { limit: 500 }),
    log({
      signal,
      route: "/firings",
      filters: () => filters,
      draw: (firings) => firingTable(firings, { action }),
      whenEmpty: () => none(filters),
      isDue: (firings, isFirstPage) => isFirstPage || firings.some(isOpen),
    }),
  ]);
  const bulk = h("div.actions");
  const offerBulk = () => {
    const isOffered = session.may("admin") && filters.status === "dead" && filters.trigger;
    fill(bulk, isOffered ? deadFiringButtons(filters.trigger, view.rewind) : null);
  };
  const reload = debounced(view.rewind);
  const filter = (name) => (value) => {
    filters[name] = value;
    rememberQuery(filters);
    offerBulk();
    reload();
  };
  const byName = (name, { items }) =>
    suggesting(searchInput(sentence(name), filters[name], filter(name)), () =>
      items.map((item) => item.name),
    );
  const statuses = [["", "Any status"], ...STATUSES.map((status) => [status, sentence(status)])];
  offerBulk();
  return [
    pageHeader({ title: "Firings", lead: "Each start of a target, to its end.", actions: bulk }),
    h(
      "div.toolbar",
      byName("trigger", triggers),
      byName("target", targets),
      select(statuses, filters.status, filter("status"), { "aria-label": "Status" }),
    ),
    view.element,
  ];
}

function rowAction(firing, refresh) {
  if (isOpen(firing)) return cancelButton(firing, refresh, "small");
  return ["dead", "failed"].includes(firing.status) && retryButton(firing, refresh, "small");
}

function none(filters) {
  if (Object.values(filters).some(Boolean)) return empty({ title: "No firing matches" });
  return empty({
    icon: "firing",
    title: "Nothing has fired yet",
    text: "A firing shows here when a trigger starts its target, or one is launched by hand.",
  });
}
