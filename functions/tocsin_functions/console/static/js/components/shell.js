// What surrounds every page: the navigation, the tenant, and who is signed in.

import { whoami } from "../api.js";
import { h } from "../dom.js";
import { NAME_RULES, textField } from "../forms/fields.js";
import { mayLeave } from "../router.js";
import { restart, session } from "../session.js";
import { toggleTheme } from "../theme.js";
import { button, iconButton } from "./button.js";
import { formDialog } from "./dialog.js";
import { icon } from "./icon.js";

const SECTIONS = [
  ["/", "Overview", "overview", "viewer"],
  ["/triggers", "Triggers", "reactive", "viewer"],
  ["/events", "Events", "event", "viewer"],
  ["/catalog", "Catalog", "catalog", "viewer"],
  ["/firings", "Firings", "firing", "viewer"],
  ["/targets", "Targets", "target", "viewer"],
  ["/webhooks", "Webhooks", "webhook", "viewer"],
  ["/keys", "API keys", "key", "admin"],
];

export function createShell() {
  const main = h("main.stack", { tabindex: -1 });
  const links = SECTIONS.filter(([, , , role]) => session.may(role)).map(([route, text, symbol]) =>
    h("a", { href: `#${route}`, onclick: () => showMenu(false) }, icon(symbol), text),
  );
  const menuButton = iconButton("menu", "Menu", () => showMenu(menuButton.ariaExpanded !== "true"));
  const showMenu = (isOpen) => (menuButton.ariaExpanded = String(isOpen));
  const sidebar = h(
    "aside.sidebar",
    h("div.top", h("a.brand", { href: "#/" }, logo(), "Tocsin"), menuButton),
    h("div.menu", tenant(), h("nav", { "aria-label": "Sections" }, links), account()),
  );
  const skip = button("Skip to the content", () => main.focus(), { look: "skip" });

  return {
    element: h("div.shell", skip, sidebar, main),
    main,
    enter(section) {
      showMenu(false);
      for (const each of links) each.ariaCurrent = each.hash === `#${section}` ? "page" : null;
    },
  };
}

export function logo() {
  return h("img", { src: "/icon.svg", alt: "", width: 28, height: 28 });
}

function tenant() {
  const name = h("span", h("small", "Tenant"), " ", h("strong", session.caller.tenant));
  if (!session.caller.is_operator) return h("div.tenant", name);
  const attributes = { type: "button", title: "Switch tenant", onclick: switchTenant };
  return h("button.tenant", attributes, name, icon("swap"));
}

function switchTenant() {
  formDialog({
    title: "Switch tenant",
    action: "Switch",
    fields: (form) =>
      textField(form, "tenant", "Tenant", {
        ...NAME_RULES,
        maxlength: 24,
        placeholder: session.caller.tenant,
        hint: "A tenant exists by being used, so a new name starts an empty one.",
      }),
    async submit({ tenant: chosen }) {
      await whoami(session.token, chosen);
      if (!mayLeave()) return;
      session.chooseTenant(chosen);
      history.replaceState(null, "", "#/");
      restart();
    },
  });
}

function account() {
  const { name, roles, is_operator: isOperator } = session.caller;
  return h(
    "div.account",
    h("span", h("strong", name), h("small", isOperator ? "every tenant" : roles.join(", "))),
    iconButton("theme", "Switch between light and dark", toggleTheme),
    iconButton("signOut", "Sign out", () => {
      if (!mayLeave()) return;
      session.end();
      restart();
    }),
  );
}
