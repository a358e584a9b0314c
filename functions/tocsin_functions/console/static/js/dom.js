// Every element is made here. A string child becomes a text node, so users' text stays text.

/** `h("a.button.primary", { href, onclick }, "Text")`. The attributes may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(rest));
  return element;
}

/** Replace a container's content, leaving the keyboard's focus on the same link or button. */
export function fill(container, ...children) {
  const focused = document.activeElement;
  const hadFocus = focused !== container && container.contains(focused);
  container.replaceChildren(...nodes(children));
  if (hadFocus) {
    const candidates = [...container.querySelectorAll(focused.tagName)];
    const same = candidates.find((each) => identity(each) === identity(focused));
    same?.focus({ preventScroll: true });
  }
  return container;
}

let lastId = 0;

export function uniqueId() {
  return `id-${++lastId}`;
}

function identity(element) {
  return element.getAttribute("href") ?? element.getAttribute("aria-label") ?? element.textContent;
}

function nodes(children) {
  return children.flat(Infinity).filter(isShown);
}

function isShown(value) {
  return value !== null && value !== undefined && value !== false;
}
