// The senders of webhooks: how to set each one up, and how each one signs a delivery.

const encoder = new TextEncoder();

async function hmac(key, text) {
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const bytes = typeof key === "string" ? encoder.encode(key) : key;
  const imported = await crypto.subtle.importKey("raw", bytes, algorithm, false, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign("HMAC", imported, encoder.encode(text)));
}

const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const base64 = (bytes) => btoa(String.fromCharCode(...bytes));
const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

/**
 * `headers({ secret, body, name, id, now })` proves a delivery. `nameHeader` is the event name to
 * suggest where a header carries it. `ownSecret` marks a sender that chooses the secret itself.
 */
export const PROVIDERS = {
  custom: {
    label: "Any sender",
    setUp: "Have the sender POST to the URL with this secret in the X-Webhook-Secret header.",
    nameHeader: "order.placed",
    sample: () => ({ id: 1 }),
    headers: ({ secret, name, id }) => ({
      "X-Webhook-Secret": secret,
      "X-Webhook-Id": id,
      ...(name && { "X-Webhook-Event": name }),
    }),
  },
  github: {
    label: "GitHub",
    setUp: "In the repository, open Settings, Webhooks, Add webhook, and paste the URL and secret.",
    nameHeader: "pull_request",
    sample: () => ({
      action: "opened",
      number: 1,
      pull_request: { number: 1, title: "A test", draft: false },
      repository: { full_name: "example/example" },
    }),
    headers: async ({ secret, body, name = "", id }) => ({
      "X-Hub-Signature-256": `sha256=${hex(await hmac(secret, body))}`,
      "X-GitHub-Event": name,
      "X-GitHub-Delivery": id,
    }),
  },
  slack: {
    label: "Slack",
    ownSecret: "Paste the app's signing secret, from its Basic Information page.",
    setUp: "In the app's Event Subscriptions, paste the URL as the request URL.",
    sample: (id) => ({ type: "event_callback", event_id: id, event: { type: "app_mention" } }),
    headers: async ({ secret, body, now }) => ({
      "X-Slack-Signature": `v0=${hex(await hmac(secret, `v0:${now}:${body}`))}`,
      "X-Slack-Request-Timestamp": now,
    }),
  },
  stripe: {
    label: "Stripe",
    ownSecret: "Stripe gives a secret once it has the URL. Until then, leave this empty.",
    setUp: "Add the URL as an endpoint in Stripe, then rotate to the whsec_ secret that it gives.",
    sample: (id) => ({ id, type: "invoice.paid", data: { object: { amount_paid: 1500 } } }),
    headers: async ({ secret, body, now }) => ({
      "Stripe-Signature": `t=${now},v1=${hex(await hmac(secret, `${now}.${body}`))}`,
    }),
  },
  standard: {
    label: "Standard Webhooks",
    ownSecret: "Paste the sender's whsec_ secret, or leave this empty to have one made.",
    setUp: "Give the sender the URL and the secret.",
    sample: () => ({ type: "order.placed", data: { id: 1 } }),
    async headers({ secret, body, id, now }) {
      const key = fromBase64(secret.replace(/^whsec_/, ""));
      const signature = base64(await hmac(key, `${id}.${now}.${body}`));
      return { "webhook-signature": `v1,${signature}`, "webhook-id": id, "webhook-timestamp": now };
    },
  },
};
