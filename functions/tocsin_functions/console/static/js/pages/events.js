// The live log of events.

import { api } from "../api.js";
import { loadCatalog } from "../catalog.js";
import { button } from "../components/button.js";
import { codeBlock } from "../components/code.js";
import { eventTable } from "../components/event-table.js";
import { empty, pageHeader } from "../components/layout.js";
import { log } from "../components/log.js";
import { emitDialog } from "../dialogs/emit.js";
import { h } from "../dom.js";
import { checkbox, searchInput, suggesting } from "../forms/fields.js";
import { debounced } from "../forms/settled.js";
import { rememberQuery } from "../router.js";
import { session } from "../session.js";

const RECENT = "/triggers/events/recent";

export async function render({ query, signal }) {
  const filters = { type: query.type, source: query.source };
  const isFiltered = () => filters.type || filters.source;
  let isLive = true;

  async function hasNews([newest], isFirstPage) {
    if (!isLive || !isFirstPage) return false;
    const page = await api.get(RECENT, { ...filters, after: newest?.position, limit: 1 });
    return page.items.length > 0 || Boolean(newest && page.next_cursor);
  }

  const [catalog, view] = await Promise.all([
    loadCatalog(),
    log({
      signal,
      route: RECENT,
      filters: () => filters,
      draw: eventTable({ signal }),
      whenEmpty: () => (isFiltered() ? empty({ title: "No event matches" }) : none()),
      isDue: hasNews,
    }),
  ]);
  const reload = debounced(view.rewind);
  const filter = (name) => (text) => {
    filters[name] = text;
    rememberQuery(filters);
    reload();
  };
  const types = () => catalog.filter(({ webhook }) => !webhook).map(({ type }) => type);
  const emit = () => emitDialog({ onEmitted: view.rewind });
  return [
    pageHeader({
      title: "Events",
      lead: "What has come in, and what each trigger made of it.",
      actions: session.may("emitter") && button("Emit an event", emit, { look: "primary" }),
    }),
    h(
      "div.toolbar",
      suggesting(searchInput("Type, or family.*", filters.type, filter("type")), types),
      searchInput("Source", filters.source, filter("source")),
      checkbox("Live", isLive, (isChecked) => (isLive = isChecked)),
    ),
    view.element,
  ];
}

function none() {
  const tenant = session.caller.is_operator ? ` -H "X-Tenant-Id: ${session.caller.tenant}"` : "";
  const command = [
    `curl ${location.origin}/api/events`,
    `-H "Authorization: Bearer $TOCSIN_TOKEN"${tenant}`,
    `-d '{"type": "order.placed", "data": {"id": 1}}'`,
  ].join(" \\\n  ");
  return empty({
    icon: "event",
    title: "No events yet",
    text: "An event shows here as it arrives. An application sends one like this:",
    action: codeBlock(command, "command"),
  });
}
