// Tables that turn into a list of cards on a narrow screen.

import { h } from "../dom.js";
import { button } from "./button.js";

const ROWS_AT_ONCE = 100;

/**
 * A column is `{ title, cell(item), look }`. The looks: `main` leads the row, `tight` is as
 * narrow as its content, `cut` takes what room is left, and `end` holds the row's buttons.
 * A table that is drawn again stays as long as it was if it is given the same `extent`.
 */
export function table(columns, items, extent = {}) {
  const shown = columns.filter(Boolean);
  const rows = (some) =>
    some.map((item) =>
      h(
        "tr",
        shown.map((column) => cell(column, item)),
      ),
    );
  const body = h("tbody", rows(items.slice(0, extent.rows ?? ROWS_AT_ONCE)));
  const more = h("div.pager", { hidden: body.rows.length === items.length });
  more.append(
    button("Show more", () => {
      extent.rows = body.rows.length + ROWS_AT_ONCE;
      body.append(...rows(items.slice(body.rows.length, extent.rows)));
      more.hidden = body.rows.length === items.length;
    }),
  );
  return [h("table", h("thead", h("tr", shown.map(heading))), body), more];
}

function heading({ title, look }) {
  return h("th", { scope: "col" }, look === "end" ? h("span.unseen", title) : title);
}

function cell({ title, cell: draw, look }, item) {
  return h("td", { class: look, "data-title": title }, h("div", draw(item)));
}

export function twoLines(first, second) {
  return [h("div.first", first), second ? h("div.second", second) : null];
}
