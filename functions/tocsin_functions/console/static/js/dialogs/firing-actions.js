// Retrying and cancelling firings.

import { api, path } from "../api.js";
import { button } from "../components/button.js";
import { confirmDialog } from "../components/dialog.js";
import { toast } from "../components/toast.js";
import { count, plural } from "../format.js";
import { go } from "../router.js";

/** A dead firing never ran, so it is retried at once. Running any other again is confirmed. */
export function retryButton({ id, status, target_name: target }, refresh, look) {
  const retry = () => api.post(path`/firings/${id}/retry`);

  async function revive() {
    await retry();
    toast("It is queued again.");
    await refresh();
  }

  const runAgain = () =>
    confirmDialog({
      title: `Run ${target} again?`,
      text: "This makes a new firing with the same input.",
      action: "Run again",
      look: "primary",
      submit: async () => go(path`/firings/${(await retry()).id}`),
    });
  return button("Retry", status === "dead" ? revive : runAgain, { look, symbol: "retry" });
}

export function deadFiringButtons(trigger, refresh, look) {
  async function retry() {
    const { retried, remaining } = await api.post("/firings/retry", { trigger });
    const rest = remaining ? ` Still dead: ${count(remaining)}.` : "";
    toast(`Queued ${plural(retried, "firing")} again.${rest}`, { failed: remaining > 0 });
    await refresh();
  }

  const giveUp = () =>
    confirmDialog({
      title: `Give up on the dead firings of ${trigger}?`,
      text: "They are marked as cancelled, and no longer count as dead.",
      action: "Give up",
      async submit() {
        const { cancelled } = await api.post("/firings/cancel", { trigger });
        toast(`Cancelled ${plural(cancelled, "firing")}.`);
        await refresh();
      },
    });
  return [
    button("Retry all dead firings", retry, { look, symbol: "retry" }),
    button("Give up on them", giveUp, { look }),
  ];
}

export function cancelButton({ id, status }, refresh, look) {
  const cancel = () =>
    confirmDialog({
      title: "Cancel this firing?",
      text: status === "started" ? "Its execution is stopped." : "It will not be started.",
      action: "Cancel the firing",
      dismiss: "Keep it",
      async submit() {
        await api.post(path`/firings/${id}/cancel`);
        await refresh();
      },
    });
  return button("Cancel", cancel, { look: look ? `${look}.danger` : "danger" });
}
