// The public HTTP API, which is all that the console speaks to.

import { parse } from "./json.js";
import { restart, session } from "./session.js";

const ADMIN = "/api/admin";
const TIMEOUT_MS = 35_000;

export class ApiError extends Error {
  constructor(status, detail, errors = []) {
    super(detail);
    this.status = status;
    this.errors = errors;
  }
}

/** An error to show beside one field of a form. */
export function fieldError(field, message) {
  return new ApiError(422, `${field}: ${message}`, [{ field, message }]);
}

/** A template tag that escapes each value as one segment of a path. */
export function path(parts, ...values) {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

export function withQuery(route, query = {}) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  return given.length ? `${route}?${new URLSearchParams(given)}` : route;
}

export async function send(url, options) {
  let response, text;
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    response = await fetch(url, { cache: "no-store", signal, ...options });
    text = await response.text();
  } catch {
    throw new ApiError(0, "Tocsin did not answer. Check your connection, and that it is running.");
  }
  const body = text && response.headers.get("Content-Type")?.includes("json") ? parse(text) : null;
  if (response.ok) return body;
  const detail = body?.detail ?? `The server answered with status ${response.status}.`;
  throw new ApiError(response.status, detail, body?.errors);
}

export function whoami(token, tenant) {
  return send(`${ADMIN}/whoami`, { headers: credentials(token, tenant) });
}

function credentials(token, tenant) {
  return { Authorization: `Bearer ${token}`, ...(tenant && { "X-Tenant-Id": tenant }) };
}

async function call(method, route, body) {
  const { token, chosenTenant } = session;
  const headers = { ...credentials(token, chosenTenant), "Content-Type": "application/json" };
  try {
    return await send(ADMIN + route, { method, headers, body: JSON.stringify(body) });
  } catch (error) {
    if (error.status === 401 && session.caller && session.token === token) {
      session.end();
      restart("Your key or token is no longer accepted. Sign in again.");
    }
    throw error;
  }
}

export const api = {
  get: (route, query) => call("GET", withQuery(route, query)),
  post: (route, body = {}) => call("POST", route, body),
  put: (route, body) => call("PUT", route, body),
  patch: (route, body) => call("PATCH", route, body),
  delete: (route) => call("DELETE", route),

  /** Every item of a list of definitions. A page may be short, so this goes by `total`. */
  async all(route, query) {
    const items = [];
    for (;;) {
      const page = await this.get(route, { ...query, skip: items.length, limit: 500 });
      items.push(...page.items);
      if (items.length >= page.total || !page.items.length) return items;
    }
  },

  /** `count` items of a log. A filtered page may be short or empty, so this reads a few. */
  async log(route, query, count) {
    const items = [];
    let cursor = query.cursor;
    for (let reads = 0; reads < 10; reads++) {
      const page = await this.get(route, { ...query, cursor, limit: count - items.length });
      items.push(...page.items);
      cursor = page.next_cursor;
      if (!cursor || items.length >= count) break;
    }
    return { items, next_cursor: cursor };
  },
};

/** `null` for something that was deleted or has aged out. */
export async function unlessGone(request) {
  try {
    return await request;
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}
