// Starts the console: finds a token, asks who it belongs to, and shows the page in the address.

import { patiently, whenTokenIsRefused, whoami } from "./api.js";
import { notice } from "./components/layout.js";
import { createShell, searchOnSlash } from "./components/shell.js";
import { fill, h } from "./dom.js";
import { keepsNumbers } from "./json.js";
import { signInAgain, signInPage, tokenFrom } from "./pages/sign-in.js";
import { watchPointer } from "./pointer.js";
import { leavePage, showPage, stayOnPage } from "./router.js";
import { forget, knownTokens, onForgottenElsewhere, session, tenantInAddress } from "./session.js";
import { answerOpener, tokenFromProvider } from "./single-sign-on.js";
import { applyTheme } from "./theme.js";
import { hasUnsavedWork, mayLeave } from "./unsaved.js";

const SIGN_IN_LINK = "#token=";
const REFUSED = "Your key or token is no longer accepted. Sign in again.";

const app = document.getElementById("app");
let shell = null;

async function start() {
  leavePage();
  shell = null;
  try {
    const token = await tokenFromProvider();
    await resume(tenantInAddress(), token ? [token] : takeTokenFromAddress());
  } catch (error) {
    return showSignIn(error.message);
  }
  return showConsole();
}

/** Begin with the first new or known token that opens this tenant, or throw the first refusal. */
async function resume(tenant, newTokens) {
  const refusals = [];
  for (const token of newTokens ?? knownTokens(tenant)) {
    try {
      return session.begin(token, await patiently(() => askWho(token, tenant)));
    } catch (error) {
      if (error.status === 401) forget(token);
      else if (error.status !== 403) throw error;
      const isAnothers = error.status === 403 && tenant;
      const advice = `This is a page of the tenant ${tenant}. Sign in with a key of that tenant.`;
      refusals.push(isAnothers ? advice : error.message);
    }
  }
  throw new Error(refusals[0]);
}

/** An outage is no reason to ask for another key. */
async function askWho(token, tenant) {
  try {
    return await whoami(token, tenant);
  } catch (error) {
    const waiting = notice("warn", "Waiting for Tocsin", error.message);
    if (error.isPassing) fill(app, h("main.sign-in", { role: "alert" }, waiting));
    throw error;
  }
}

function takeTokenFromAddress() {
  const link = location.hash;
  if (!link.startsWith(SIGN_IN_LINK)) return null;
  // Replaced, not followed, so that the back button does not bring the token back either.
  history.replaceState(null, "", "#/");
  return [tokenFrom(link)];
}

function showConsole() {
  shell = createShell();
  fill(app, shell.element);
  return showPage(shell);
}

function showSignIn(message) {
  leavePage();
  shell = null;
  document.title = "Sign in · Tocsin";
  fill(app, signInPage(message, showConsole)).querySelector("input").focus();
}

function followAddress() {
  if (location.hash.startsWith(SIGN_IN_LINK)) start();
  else if (shell && !mayLeave()) stayOnPage();
  else if (shell) showPage(shell);
}

async function renewToken(method) {
  if (hasUnsavedWork()) return signInAgain(REFUSED, { isWanted: method !== "GET" });
  session.end(REFUSED);
  return false;
}

applyTheme();
if (answerOpener()) {
  fill(app, h("main.sign-in", h("p", "You can close this window.")));
  close();
} else if (keepsNumbers) {
  watchPointer();
  whenTokenIsRefused(renewToken);
  onForgottenElsewhere(() => renewToken("GET"));
  addEventListener("keydown", searchOnSlash);
  // A page that the browser kept for its back button has missed any sign-out since.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  addEventListener("hashchange", followAddress);
  // A step back can reach an address from before the sign-in, which may name another tenant.
  addEventListener("popstate", () => shell && tenantInAddress() !== session.tenant && start());
  addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());
  addEventListener("tocsin:signed-out", (/** @type {CustomEvent} */ { detail }) =>
    showSignIn(detail),
  );
  start();
} else {
  const advice = "This browser would round large numbers in your data. Update it to use Tocsin.";
  fill(app, h("main.sign-in", h("p", advice)));
}
