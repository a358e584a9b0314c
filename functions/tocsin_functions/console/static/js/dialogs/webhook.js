// Creates or edits an endpoint, and rotates its secret.

import { api, path } from "../api.js";
import { button } from "../components/button.js";
import { formDialog } from "../components/dialog.js";
import { fill, h } from "../dom.js";
import {
  checkField,
  longTextField,
  NAME_RULES,
  row,
  selectField,
  textField,
} from "../forms/fields.js";
import { changes } from "../json.js";
import { PROVIDERS } from "../providers.js";
import { deliveryDialog } from "./delivery.js";
import { secretDialog } from "./secret.js";

const CHOICES = Object.entries(PROVIDERS).map(([name, { label }]) => [name, label]);

export function webhookDialog(saved, refresh) {
  formDialog({
    title: saved ? `Edit ${saved.name}` : "New webhook",
    value: saved ?? { provider: "custom", keep_payloads: true },
    action: saved ? "Save changes" : "Create webhook",
    fields: (form) => fields(form, saved),
    async submit(draft) {
      const answer = saved
        ? await api.patch(path`/webhooks/${saved.name}`, changes(saved, draft))
        : await api.post("/webhooks", draft);
      refresh();
      return saved ? undefined : () => showSecret(answer);
    },
  });
}

function fields(form, saved) {
  const own = h("div.stack");
  const draw = () => {
    const provider = form.get("provider");
    const needsSecret = provider !== saved?.provider;
    const hint = "A dotted path into the body. Without one: the X-Webhook-Event header, or type.";
    if (needsSecret && provider !== "custom") form.set("event_path", undefined);
    if (!needsSecret) form.set("secret", undefined);
    fill(
      own,
      needsSecret && secretField(form, provider, { required: Boolean(saved) }),
      provider === "custom" && textField(form, "event_path", "Event name is at", { hint }),
    );
  };
  form.onChange((changed) => changed === "provider" && draw());
  draw();
  return [
    row(
      !saved && textField(form, "name", "Name", { ...NAME_RULES, maxlength: 64 }),
      selectField(form, "provider", "Provider", CHOICES),
    ),
    longTextField(form, "description", "Description", { rows: 1 }),
    own,
    checkField(form, "keep_payloads", "Keep payloads in the event log", {
      hint: "Otherwise a delivery is removed once it is decided, and cannot be replayed.",
    }),
  ];
}

function secretField(form, provider, { required }) {
  const usual = PROVIDERS[provider].ownSecret ?? "Leave this empty to have one made.";
  const hint = required ? "A change of provider needs a secret to go with it." : usual;
  const attributes = { type: "password", autocomplete: "new-password", required, hint };
  return textField(form, "secret", "Secret", attributes);
}

export function rotateDialog({ name, provider }) {
  formDialog({
    title: `Rotate the secret of ${name}`,
    action: "Rotate",
    look: "danger.primary",
    fields: (form) => [
      h("p", "The old secret stops working at once: give the sender the new one straight away."),
      secretField(form, provider, { required: false }),
    ],
    async submit(rotation) {
      const answer = await api.post(path`/webhooks/${name}/rotate`, rotation);
      return () => showSecret(answer);
    },
  });
}

function showSecret({ webhook, secret }) {
  secretDialog({
    title: `Set up ${webhook.name}`,
    url: webhook.url,
    secret,
    advice: PROVIDERS[webhook.provider].setUp,
    action: button("Send a test delivery", () => deliveryDialog(webhook, secret)),
  });
}
