// Sends an endpoint a delivery signed as its provider would sign it.

import { fieldError, path, send } from "../api.js";
import { formDialog } from "../components/dialog.js";
import { fill, h } from "../dom.js";
import { jsonField, textField } from "../forms/fields.js";
import { PROVIDERS } from "../providers.js";
import { session } from "../session.js";
import { receiptNotice } from "./emit.js";

export function deliveryDialog(webhook, secret) {
  const provider = PROVIDERS[webhook.provider];
  const result = h("div.stack", { role: "status" });
  formDialog({
    title: `Send a test delivery to ${webhook.name}`,
    value: { secret, name: provider.nameHeader, body: provider.sample(crypto.randomUUID()) },
    action: "Send",
    staysOpen: true,
    fields: (form) => [
      textField(form, "secret", "Secret", {
        type: "password",
        autocomplete: "new-password",
        required: true,
        hint: "The endpoint's secret. The console does not keep it.",
      }),
      provider.nameHeader && textField(form, "name", "Event header"),
      jsonField(form, "body", "Body", {
        rows: 11,
        required: true,
        hint: "This is a real delivery: the triggers that listen will fire.",
      }),
      result,
    ],
    async submit(delivery) {
      fill(result);
      fill(result, receiptNotice(await deliver(webhook, delivery)));
    },
  });
}

async function deliver({ name, provider }, delivery) {
  const body = JSON.stringify(delivery.body);
  const stamp = { id: crypto.randomUUID(), now: String(Math.floor(Date.now() / 1000)) };
  let headers;
  try {
    headers = new Headers(await PROVIDERS[provider].headers({ ...delivery, ...stamp, body }));
  } catch {
    throw fieldError("secret", "this, or the event header, holds a character that cannot be sent.");
  }
  headers.set("Content-Type", "application/json");
  try {
    const route = path`/api/webhooks/events/${session.caller.tenant}/${name}`;
    return await send(route, { method: "POST", headers, body });
  } catch (error) {
    throw error.status === 401 ? fieldError("secret", error.message) : error;
  }
}
