// Events or firings, a page at a time, newest first.

import { api } from "../api.js";
import { h } from "../dom.js";
import { button } from "./button.js";
import { empty } from "./layout.js";
import { live } from "./live.js";

const PAGE = 25;

/** `isDue(items, isNewest)` says whether the page that is shown is worth loading again. */
export async function log({ signal, route, filters, draw, whenEmpty, isDue }) {
  let cursors = [];

  function pager(next, refresh) {
    const turnTo = (chosen) => () => {
      cursors = chosen;
      return refresh();
    };
    return h(
      "div.pager",
      { hidden: !next && !cursors.length },
      button("Newer", turnTo(cursors.slice(0, -1)), { disabled: !cursors.length }),
      button("Older", turnTo([...cursors, next]), { disabled: !next }),
    );
  }

  function page({ items, next_cursor: next }) {
    if (items.length) return draw(items);
    if (!next && !cursors.length) return whenEmpty();
    return empty({ title: "Nothing in this part of the log" });
  }

  const view = await live({
    signal,
    seconds: 2,
    load: () => api.log(route, { ...filters(), cursor: cursors.at(-1) }, PAGE),
    draw: (data, refresh) => h("div.card", page(data), pager(data.next_cursor, refresh)),
    isDue: ({ items }) => isDue(items, !cursors.length),
  });

  return {
    element: view.element,
    refresh: view.refresh,
    rewind() {
      cursors = [];
      return view.refresh();
    },
  };
}
