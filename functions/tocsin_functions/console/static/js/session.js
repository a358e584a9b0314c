// Who is signed in. The token lasts as long as the tab, unless its owner asks to stay signed in.

const TOKEN = "tocsin.token";
const TENANT = "tocsin.tenant";

export const session = {
  caller: null,

  get token() {
    return sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);
  },

  /** The tenant that the operator chose. Any other token names its own. */
  get chosenTenant() {
    return sessionStorage.getItem(TENANT);
  },

  may(role) {
    return this.caller.roles.includes(role) || this.caller.roles.includes("admin");
  },

  begin(token, { remember = false } = {}) {
    this.end();
    (remember ? localStorage : sessionStorage).setItem(TOKEN, token);
  },

  chooseTenant(tenant) {
    sessionStorage.setItem(TENANT, tenant);
  },

  end() {
    this.caller = null;
    sessionStorage.removeItem(TOKEN);
    sessionStorage.removeItem(TENANT);
    localStorage.removeItem(TOKEN);
  },
};

/** Start the console afresh, after a change of token or tenant. */
export function restart(message) {
  dispatchEvent(new CustomEvent("tocsin:restart", { detail: message }));
}
