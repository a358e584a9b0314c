// Labelled controls, each bound to one path of a form's value.

import { fill, h, uniqueId } from "../dom.js";
import { exactUnit, listOf, localMoment, UNITS, utcMoment } from "../format.js";
import { parse, pretty, toNumber, typeOf } from "../json.js";
import { showError } from "./form.js";

export const NAME_RULES = {
  required: true,
  pattern: "\\s*[a-z0-9][a-z0-9\\-]*\\s*",
  title: "Use lower-case letters, digits and hyphens, and do not begin with a hyphen.",
};

export const TARGET_NAME_RULES = {
  required: true,
  pattern: "\\s*[A-Za-z0-9][A-Za-z0-9_\\-]{0,47}\\s*",
  title: "Use up to 48 letters, digits, hyphens and underscores, beginning with a letter or digit.",
};

export const TENANT_RULES = {
  required: true,
  pattern: "\\s*[A-Za-z0-9][A-Za-z0-9_\\-]{0,39}\\s*",
  title: "Use up to 40 letters, digits, hyphens and underscores, beginning with a letter or digit.",
};

const VERBATIM = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

/**
 * `content` is what stands under the label, when that is more than the control.
 * @param {{ path?: string, label: string, hint?: Content, control: HTMLElement,
 *   content?: Content, tool?: Content }} parts
 */
export function field({ path, label, hint, control, content = control, tool }) {
  const id = uniqueId();
  control.id = id;
  control.setAttribute("aria-describedby", `${id}-error ${id}-hint`);
  const element = h(
    "div.field",
    { "data-path": path, oninput: () => showError(element, "") },
    h("div.label", h("label", { for: id }, label), tool),
    content,
    h("p.error", { id: `${id}-error`, "aria-live": "polite" }),
    h("p.hint", { id: `${id}-hint` }, hint),
  );
  return element;
}

export function row(...fields) {
  return h("div.row", fields);
}

/** An input that offers `suggest(text)` as the user types. */
export function suggesting(input, suggest) {
  const list = h("datalist", { id: uniqueId() });
  let offered = "";
  const update = () => {
    const values = suggest(input.value);
    if (values.join("\n") !== offered)
      fill(
        list,
        values.map((value) => h("option", { value })),
      );
    offered = values.join("\n");
  };
  input.setAttribute("list", list.id);
  input.addEventListener("focus", update);
  input.addEventListener("input", update);
  return [input, list];
}

export function textInput(value, onInput, attributes) {
  const oninput = ({ target }) => onInput(target.value);
  return h("input", { type: "text", ...VERBATIM, value: toNumber(value), oninput, ...attributes });
}

export function select(choices, chosen, onChoose, attributes) {
  const entries = Array.isArray(choices) ? choices : Object.entries(choices);
  const options = entries.map(([value, text]) =>
    h("option", { value, selected: String(value) === String(chosen ?? "") }, text),
  );
  return h("select", { onchange: ({ target }) => onChoose(target.value), ...attributes }, options);
}

/** @param {FieldOptions} [options] */
export function textField(form, path, label, options = {}) {
  const { hint, suggest, keepsSpaces, ...attributes } = options;
  const write = (text) => form.set(path, (keepsSpaces ? text : text.trim()) || undefined);
  const control = textInput(form.get(path), write, attributes);
  const content = suggest ? suggesting(control, suggest) : control;
  return field({ path, label, hint, control, content });
}

/** @param {FieldOptions} [options] */
export function longTextField(form, path, label, options = {}) {
  const { hint, tool, ...attributes } = options;
  const oninput = () => form.set(path, control.value.trim() ? control.value : undefined);
  const control = h("textarea", { rows: 2, ...attributes, oninput }, form.get(path));
  return field({ path, label, hint, control, tool: tool?.(control) });
}

/** @param {FieldOptions} [options] */
export function numberField(form, path, label, options = {}) {
  const { hint, ...attributes } = options;
  const write = (text) => form.set(path, text ? Number(text) : undefined);
  const control = textInput(form.get(path), write, { type: "number", min: 1, ...attributes });
  return field({ path, label, hint, control });
}

/** @param {FieldOptions} [options] */
export function durationField(form, path, label, options = {}) {
  const { hint, ...attributes } = options;
  const seconds = toNumber(form.get(path));
  const [, size] = exactUnit(seconds || 60);
  const write = () =>
    form.set(path, control.value ? Math.round(control.value * unit.value) : undefined);
  const rules = { type: "number", min: 0, step: "any", ...attributes };
  const control = textInput(seconds && seconds / size, write, rules);
  const units = UNITS.toReversed().map(([name, length]) => [length, `${name}s`]);
  const unit = select(units, size, write, { "aria-label": `Unit of: ${label}` });
  return field({ path, label, hint, control, content: h("div.joined", control, unit) });
}

/** @param {FieldOptions} [options] */
export function selectField(form, path, label, choices, options = {}) {
  const { hint, ...attributes } = options;
  const write = (value) => form.set(path, value || undefined);
  const [held, entries] = [
    form.get(path),
    Array.isArray(choices) ? choices : Object.entries(choices),
  ];
  // Or a value from the JSON view would pass for the first choice.
  const isOffered = (held ?? null) === null || entries.some(([value]) => value === held);
  const offered = isOffered ? entries : [...entries, [held, String(held)]];
  return field({ path, label, hint, control: select(offered, held, write, attributes) });
}

export function checkbox(label, isChecked, onToggle, hint) {
  const onchange = ({ target }) => onToggle(target.checked);
  const control = h("input", { type: "checkbox", checked: Boolean(isChecked), onchange });
  const element = field({ label, hint, control });
  element.classList.add("check");
  return element;
}

/**
 * `byDefault` is what the API makes of a value that is left out.
 * @param {FieldOptions} [options]
 */
export function checkField(form, path, label, options = {}) {
  const { hint, byDefault = false } = options;
  const write = (isChecked) => form.set(path, isChecked);
  const element = checkbox(label, form.get(path) ?? byDefault, write, hint);
  element.dataset.path = path;
  return element;
}

/**
 * JSON as text. Text that cannot be read never reaches the value, and blocks the form until it
 * is mended. The field's `reload()` shows a value that something else has set.
 * @param {FieldOptions} [options]
 */
export function jsonField(form, path, label, options = {}) {
  const { hint, tool, onEdit, check, isObject = false, format = pretty, ...attributes } = options;
  const control = h("textarea.mono", { rows: 5, ...VERBATIM, ...attributes });
  const element = field({ path, label, hint, control, tool: tool?.(control) });

  control.addEventListener("input", () => {
    const { value, fault = (value && check?.(value)) || "" } = read(control.value, isObject);
    control.setCustomValidity(fault);
    form.set(path, fault ? form.get(path) : value);
    if (!fault) onEdit?.();
  });
  element.reload = () => {
    control.value = format(form.get(path)) ?? "";
    control.setCustomValidity("");
    showError(element, "");
  };
  element.reload();
  return element;
}

function read(text, isObject) {
  if (!text.trim()) return { value: undefined };
  try {
    const value = parse(text.trim());
    const isWrongType = isObject && typeOf(value) !== "object";
    return isWrongType ? { fault: "This must be a JSON object, in { }." } : { value };
  } catch (error) {
    return { fault: `This is not JSON: ${error.message}` };
  }
}

export function searchInput(label, value, onInput, attributes) {
  const own = { type: "search", "aria-label": label, placeholder: label, ...attributes };
  return textInput(value, (text) => onInput(text.trim()), own);
}

/**
 * A list of texts, with commas between them.
 * @param {FieldOptions} [options]
 */
export function listField(form, path, label, options = {}) {
  const { hint, ...attributes } = options;
  const write = (text) => {
    const items = text.split(/[\s,]+/).filter(Boolean);
    form.set(path, items.length ? items : undefined);
  };
  const control = textInput(listOf(form.get(path)).join(", "), write, attributes);
  return field({ path, label, hint, control });
}

/**
 * A list of texts that may hold spaces and commas.
 * @param {FieldOptions} [options]
 */
export function linesField(form, path, label, options = {}) {
  const oninput = () => {
    const lines = control.value.split("\n").map((line) => line.trim());
    form.set(path, lines.some(Boolean) ? lines.filter(Boolean) : undefined);
  };
  const text = listOf(form.get(path)).join("\n");
  const control = h("textarea", { rows: 2, ...options, oninput }, text);
  return field({ path, label, hint: "One on each line.", control });
}

/**
 * A moment, typed in local time and held as RFC 3339.
 * @param {FieldOptions} [options]
 */
export function momentField(form, path, label, options = {}) {
  const write = (local) => form.set(path, utcMoment(local));
  const control = textInput(localMoment(form.get(path)), write, { type: "datetime-local" });
  return field({ path, label, hint: options.hint, control });
}

/** @param {FieldOptions} [options] */
export function secretField(form, path, label, options = {}) {
  const hidden = { type: "password", autocomplete: "new-password", pattern: ".*\\S.*" };
  return textField(form, path, label, { ...hidden, title: "This is blank.", ...options });
}

export function fold(title, open, ...content) {
  return h("details", { open: Boolean(open) }, h("summary", title), h("div.stack", content));
}
