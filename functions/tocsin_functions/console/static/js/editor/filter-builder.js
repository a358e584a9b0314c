// A filter as rules, beside the same filter as JSON. Editing either one updates the other.

import { button, iconButton } from "../components/button.js";
import { fill, h } from "../dom.js";
import { jsonField, select, suggesting, textInput } from "../forms/fields.js";
import { pretty, typeOf } from "../json.js";
import { OPERATORS, toFilter, toRows } from "./filter-rows.js";

const CHOICES = Object.entries(OPERATORS).map(([name, { label }]) => [name, label]);

/** `fields()` gives the paths to offer, with their types. */
export function filterBuilder(form, path, label, fields) {
  const list = h("div.rules");
  const json = jsonField(form, path, `${label} as JSON`, {
    placeholder: '{ "data.status": ["open"] }',
    rows: 4,
    format: lineForEachField,
    onEdit: reload,
  });
  let rows;

  function reload() {
    rows = toRows(form.get(path));
    draw();
  }

  function write() {
    try {
      const filter = toFilter(rows, patternFields(fields()));
      form.set(path, filter);
      json.reload();
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      // The JSON lags behind a rule that is half done, so the form must not be saved.
      json.querySelector("textarea").setCustomValidity(error.message);
      form.set(path, form.get(path));
    }
  }

  function add() {
    rows.push({ path: "", operator: "is", text: "" });
    draw();
    [...list.querySelectorAll("input[list]")].at(-1).focus();
  }

  function remove(row) {
    rows = rows.filter((each) => each !== row);
    write();
    draw();
    list.querySelector(":scope > button").focus();
  }

  function draw() {
    if (!rows) return fill(list, h("p.hint", "Rules cannot say all that this filter does."));
    const suggest = () => [...patternFields(fields()).keys()];
    return fill(
      list,
      rows.map((row) => rule(row, suggest, write, remove)),
      !rows.length && h("p.hint", "With no rules, every event passes."),
      button("Add a rule", add, { look: "small", symbol: "plus" }),
    );
  }

  reload();
  return h("div.filter", h("fieldset", h("legend", label), list), json);
}

function rule(row, suggest, write, remove) {
  const edit = (name) => (text) => {
    row[name] = name === "path" ? text.trim() : text;
    if (name !== "path") row.matchers = undefined;
    fitValue();
    write();
  };
  const path = textInput(row.path, edit("path"), { "aria-label": "Field", placeholder: "data.…" });
  const value = textInput(row.text, edit("text"), { "aria-label": "Value" });
  const fitValue = () => {
    value.disabled = Boolean(OPERATORS[row.operator].takesNoValue);
    value.placeholder = value.disabled ? "" : (OPERATORS[row.operator].example ?? "value");
  };
  fitValue();
  return h(
    "div.rule",
    suggesting(path, suggest),
    select(CHOICES, row.operator, edit("operator"), { "aria-label": "Operator" }),
    value,
    iconButton("close", "Remove this rule", () => remove(row)),
  );
}

/** A pattern looks into every item of a list, so its paths hold no index. */
function patternFields(fields) {
  return new Map([...fields].map(([path, type]) => [path.replace(/\.0(?=\.|$)/g, ""), type]));
}

function lineForEachField(filter) {
  if (typeOf(filter) !== "object") return pretty(filter);
  const line = ([key, value]) => `  ${JSON.stringify(key)}: ${JSON.stringify(value)}`;
  return `{\n${Object.entries(filter).map(line).join(",\n")}\n}`;
}
