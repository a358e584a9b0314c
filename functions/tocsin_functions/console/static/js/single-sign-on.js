// Signing in through the operator's identity provider: away by redirect, and back with a code.
//
// A tab with unsaved work sends a popup instead. The console's Cross-Origin-Opener-Policy cuts
// the two apart once the popup leaves: `opener` is null and `closed` is true from then on. So the
// code comes back on a broadcast channel, which only this origin can use.

import { send } from "./api.js";

const ROUTE = "/api/admin/sign-in";
const BEGUN = "tocsin.sign-in";
const POPUP_STATE = "tocsin.sign-in-popup";

export async function isOffered() {
  return (await send(ROUTE)).value.is_available;
}

export async function goToProvider() {
  const { url, state, verifier } = await post(ROUTE);
  const page = `/${location.search}${location.hash}`;
  sessionStorage.setItem(BEGUN, JSON.stringify({ state, verifier, page }));
  location.assign(url);
}

/** `onLeft` is called if the user comes back with no answer, which is all that shows of a close. */
export async function tokenFromPopup({ onLeft }) {
  // Before the request, since a browser allows a popup only just after a click.
  const popup = open("", "_blank", "popup,width=520,height=680");
  if (!popup)
    throw new Error("The browser blocked the sign-in window. Allow popups and try again.");
  const { url, state, verifier } = await post(ROUTE).catch((error) => {
    popup.close();
    throw error;
  });
  if (popup.closed) throw new Error("The sign-in window was closed. Try again.");
  const channel = channelFor(state);
  popup.sessionStorage.setItem(POPUP_STATE, state);
  popup.location.replace(url);
  addEventListener("focus", onLeft, { once: true });
  const { data: answer } = await new Promise((resolve) => {
    channel.onmessage = resolve;
  });
  removeEventListener("focus", onLeft);
  channel.close();
  return tokenFor(answer, verifier);
}

/** If this is a popup that the provider has just sent back: hands its answer on, and says so. */
export function answerOpener() {
  const answer = answerInAddress();
  if (answer?.state !== sessionStorage.getItem(POPUP_STATE)) return false;
  history.replaceState(null, "", "/");
  channelFor(answer.state).postMessage(answer);
  return true;
}

/** If the provider has just sent this tab back: returns to the page that it left, with a token. */
export async function tokenFromProvider() {
  const answer = answerInAddress();
  if (!answer) return null;
  const begun = JSON.parse(sessionStorage.getItem(BEGUN));
  sessionStorage.removeItem(BEGUN);
  history.replaceState(null, "", begun?.page ?? "/");
  // Or a link could sign this tab in to someone else's account.
  if (!begun || begun.state !== answer.state) {
    throw new Error("That sign-in was not begun in this tab.");
  }
  return tokenFor(answer, begun.verifier);
}

function answerInAddress() {
  const answer = Object.fromEntries(new URLSearchParams(location.search));
  return answer.code || answer.error ? answer : null;
}

function channelFor(state) {
  return new BroadcastChannel(`${POPUP_STATE}.${state}`);
}

async function tokenFor(answer, verifier) {
  const { code, error, error_description } = answer;
  if (error) throw new Error(`The identity provider refused: ${error_description ?? error}`);
  return (await post(`${ROUTE}/token`, { code, verifier })).token;
}

async function post(route, fields = {}) {
  const body = JSON.stringify({ redirect_uri: `${location.origin}/`, ...fields });
  const headers = { "Content-Type": "application/json" };
  return (await send(route, { method: "POST", headers, body })).value;
}
