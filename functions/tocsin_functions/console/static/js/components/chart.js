// Events and firings over time, as pairs of bars.

import { h } from "../dom.js";
import { count, plural } from "../format.js";

const BARS = 60;

export function activityChart(minutes) {
  const size = Math.ceil(minutes.length / BARS);
  const buckets = Array.from({ length: Math.ceil(minutes.length / size) }, (_, index) =>
    sum(minutes.slice(index * size, (index + 1) * size)),
  );
  const total = sum(minutes);
  const top = roundUp(Math.max(...buckets.flatMap(({ events, firings }) => [events, firings])));
  const marks = [0, 0.25, 0.5, 0.75].map((share) => buckets[Math.floor(buckets.length * share)]);
  return [
    h(
      "div.legend",
      h("span", h("i.events"), plural(total.events, "event")),
      h("span", h("i.firings"), plural(total.firings, "firing")),
      h("span.muted", `One bar is ${plural(size, "minute")}`),
    ),
    h(
      "div.chart",
      { role: "img", "aria-label": `${describe(total)} since ${clock(total.at)}` },
      h(
        "div.scale",
        [top, top / 2, 0].map((value) => h("span", count(value))),
      ),
      h(
        "div.plot",
        buckets.map((bucket) => bars(bucket, top)),
      ),
      h(
        "div.times",
        marks.map(({ at }) => h("span", clock(at))),
        h("span", "now"),
      ),
    ),
  ];
}

function sum(minutes) {
  const add = (series) => minutes.reduce((total, minute) => total + minute[series], 0);
  return { at: minutes[0].at, events: add("events"), firings: add("firings") };
}

/** A top for the scale whose half is a round number too. */
function roundUp(highest) {
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(highest / 2)));
  return Math.max(4, Math.ceil(highest / step) * step);
}

function bars(bucket, top) {
  const pair = ["events", "firings"].map((series) => {
    const bar = h(`i.${series}`);
    bar.style.height = bucket[series] ? `max(2px, ${(100 * bucket[series]) / top}%)` : "0";
    return bar;
  });
  return h("div", { title: `${clock(bucket.at)}: ${describe(bucket)}` }, pair);
}

function describe({ events, firings }) {
  return `${plural(events, "event")} and ${plural(firings, "firing")}`;
}

function clock(timestamp) {
  return new Date(timestamp).toLocaleTimeString(undefined, { timeStyle: "short" });
}
