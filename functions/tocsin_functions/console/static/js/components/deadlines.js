// The deadlines that a deadman switch is waiting on, soonest first.

import { api, path, withQuery } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { session } from "../session.js";
import { button } from "./button.js";
import { confirmDialog } from "./dialog.js";
import { card, empty, muted } from "./layout.js";
import { live } from "./live.js";
import { table } from "./table.js";
import { fullTime, time } from "./time.js";

const PAGE = 25;

export async function deadlines(name, signal) {
  const route = path`/triggers/${name}/deadlines`;
  let skips = [];

  function draw({ items, total }, refresh) {
    const next = (skips.at(-1) ?? 0) + items.length;
    const turnTo = (chosen) => () => {
      skips = chosen;
      return refresh();
    };
    return card(
      { title: "Deadlines", flush: true, actions: total > 0 && muted(`${count(total)} armed`) },
      items.length
        ? table(columns(route, refresh), items)
        : empty({ title: "Nothing is armed", text: "A deadline shows here once it is running." }),
      h(
        "div.pager",
        { hidden: !skips.length && next >= total },
        button("Sooner", turnTo(skips.slice(0, -1)), { disabled: !skips.length }),
        button("Later", turnTo([...skips, next]), { disabled: next >= total }),
      ),
    );
  }

  const load = () => api.get(route, { skip: skips.at(-1), limit: PAGE });
  return (await live({ signal, seconds: 3, load, draw })).element;
}

function columns(route, refresh) {
  const standDown = ({ key }) =>
    confirmDialog({
      title: "Stand this deadline down?",
      text: "It raises no alarm until an event arms it again.",
      action: "Stand down",
      async submit() {
        await api.delete(key === "" ? `${route}?key=` : withQuery(route, { key }));
        await refresh();
      },
    });
  const action = (deadline) => button("Stand down", () => standDown(deadline), { look: "small" });
  return [
    { title: "Key", look: "main", cell: ({ key }) => key ?? muted("the whole trigger") },
    { title: "Deadline", cell: ({ deadline }) => fullTime(deadline) },
    { title: "Last seen", look: "tight", cell: (deadline) => time(deadline.last_seen, "never") },
    session.may("admin") && { title: "Actions", look: "end", cell: action },
  ];
}
