// Asks for a key or a token: on a page of its own, or over work that must not be lost.

import { fieldError, whoami } from "../api.js";
import { button } from "../components/button.js";
import { formDialog } from "../components/dialog.js";
import { card, notice } from "../components/layout.js";
import { logo } from "../components/shell.js";
import { fill, h } from "../dom.js";
import { checkField, textField } from "../forms/fields.js";
import { Form } from "../forms/form.js";
import { forget, session, tenantInAddress } from "../session.js";
import { goToProvider, isOffered, tokenFromPopup } from "../single-sign-on.js";

const WAITING = "Sign in through the new window. If you have closed it, try again.";
const LEFT = "The sign-in window was closed or left unfinished. Finish there, or try again.";

/** The token that was last asked about, and the promise of the answer. */
let asked = { token: null, answer: null, isOpen: false };

/** The token in what was pasted: itself, a header's value, or a sign-in link. */
export function tokenFrom(text) {
  const [, inLink] = text.split("#token=");
  const decoded = (part) => new URLSearchParams(`=${part.replaceAll("+", "%2B")}`).get("");
  const token = inLink === undefined ? text.replace(/^bearer\s+/i, "") : decoded(inLink);
  if (/^[ -~]+$/.test(token)) return token;
  throw fieldError("token", "this is empty, or holds a character that no key or token has.");
}

export function signInPage(message, onSignedIn) {
  const form = new Form({}, async ({ token: pasted, remember }) => {
    const token = tokenFrom(pasted);
    const own = await callerOf(token);
    const caller = own.all_tenants ? await callerOf(token, tenantInAddress()) : own;
    session.begin(token, caller, { remember });
    onSignedIn();
  });
  form.layOut(fields(form, message), form.problem, form.submitButton("Sign in"));
  const withKey = card({}, form.element);
  offerSingleSignOn(withKey, goToProvider);
  return h(
    "main.sign-in",
    h("div.brand", logo(), h("h1", "Sign in to Tocsin")),
    withKey,
    h("p.hint", "On your own machine, open the link that ", h("code", "tocsin dev"), " prints."),
  );
}

/**
 * Resolves to whether there is a new token for the same tenant. Once the user has declined, only
 * a request that `isWanted` asks again, and a poll does not.
 */
export function signInAgain(message, { isWanted }) {
  const { token: refused, tenant } = session;
  if (asked.token === refused && (asked.isOpen || !isWanted)) return asked.answer;
  forget(refused);
  const progress = h("div", { role: "alert" });
  const { dialog, form } = formDialog({
    title: `Sign in to ${tenant} again`,
    action: "Sign in",
    dismiss: "Not now",
    fields: (form) => [
      notice("warn", null, `${message} What you have typed is kept.`),
      progress,
      fields(form),
    ],
    async submit({ token: pasted, remember }) {
      const token = tokenFrom(pasted);
      session.begin(token, await callerOf(token, tenant), { remember });
    },
  });
  // Not awaited, or the button would stay busy for good after the popup was closed.
  offerSingleSignOn(progress, () => void signInByPopup(dialog, form, progress));
  const answer = new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      asked.isOpen = false;
      resolve(session.token !== refused);
    }),
  );
  asked = { token: refused, answer, isOpen: true };
  return answer;
}

function offerSingleSignOn(nextElement, signIn) {
  // A key still works if this cannot be asked, and its form then says what is wrong.
  isOffered().then(
    (isIt) => isIt && nextElement.before(button("Use single sign-on", signIn, { look: "primary" })),
    () => {},
  );
}

async function signInByPopup(dialog, form, progress) {
  const { tenant } = session;
  const say = (tone, text) => fill(progress, notice(tone, null, text));
  say("info", WAITING);
  try {
    const token = await tokenFromPopup({ onLeft: () => say("warn", LEFT) });
    const caller = await whoami(token, tenant);
    if (!dialog.open) return;
    session.begin(token, caller, { remember: form.get("remember") });
    dialog.close();
  } catch (error) {
    say("bad", error.message);
  }
}

function fields(form, message) {
  return [
    message ? notice("warn", null, message) : null,
    textField(form, "token", "Key or token", {
      type: "password",
      required: true,
      hint: "The operator key, an API key, or a token from your identity provider.",
    }),
    checkField(form, "remember", "Stay signed in on this device"),
  ];
}

async function callerOf(token, tenant) {
  try {
    return await whoami(token, tenant);
  } catch (error) {
    throw [401, 403].includes(error.status) ? fieldError("token", error.message) : error;
  }
}
