// A short word on how an action went.

import { h } from "../dom.js";
import { icon } from "./icon.js";

export function toast(text, { failed = false } = {}) {
  const element = h(failed ? "div.toast.bad" : "div.toast", icon(failed ? "alert" : "check"), text);
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), failed ? 10_000 : 4_000);
}
