// The parts of the trigger form. Each takes the editor: `{ form, catalog, webhooks, targets }`.

import { fieldsFor } from "../catalog.js";
import { card } from "../components/layout.js";
import { h } from "../dom.js";
import {
  checkField,
  jsonField,
  longTextField,
  NAME_RULES,
  row,
  selectField,
  TARGET_NAME_RULES,
  textField,
} from "../forms/fields.js";
import { pretty } from "../json.js";
import { deadmanFields } from "./deadman.js";
import { filterBuilder } from "./filter-builder.js";
import { flowFields } from "./flow.js";
import { asCel, asTemplate, fieldMenu, typeAtCursor, typesField } from "./offers.js";
import { schedulePicker } from "./schedule-picker.js";

const OWN_EVENT = { scheduled: "schedule.fired", proactive: "deadman.fired" };
const WHEN = { reactive: eventFields, scheduled: scheduleFields, proactive: deadmanFields };

export function kindOf(trigger) {
  if (trigger.schedule_config) return "scheduled";
  return trigger.deadman_config ? "proactive" : "reactive";
}

export function sections(editor, kindPicker) {
  const { form, catalog } = editor;
  const kind = kindOf(form.value);
  const listener = () => (kind in OWN_EVENT ? { event_type: OWN_EVENT[kind] } : form.value);
  const fields = () => fieldsFor(catalog, listener());
  const holds = (...names) => names.some((name) => form.get(name));
  const narrowed = holds("source_pattern", "event_filter", "condition");
  const tamed = holds("dedup_key", "threshold", "debounce", "throttle", "allow_recursion");
  return [
    card({}, identity(editor)),
    card({ title: "When" }, kindPicker, WHEN[kind](editor)),
    fold("Only if", kind === "reactive" || narrowed, narrowing(form, fields)),
    card({ title: "Start" }, target(editor), input(form, fields)),
    fold("Repeats and bursts", tamed, flowFields(form, fields)),
  ];
}

function fold(title, open, content) {
  return h("details.card", { open }, h("summary", h("h2", title)), h("div.body", content));
}

function identity({ form, isNew }) {
  return [
    row(
      textField(form, "name", "Name", { ...NAME_RULES, maxlength: 64, readonly: !isNew }),
      longTextField(form, "description", "Description", { rows: 1 }),
    ),
    checkField(form, "is_active", "Turned on"),
  ];
}

function eventFields({ form, catalog, webhooks }) {
  const names = new Set([...webhooks.map(({ name }) => name), form.get("webhook") ?? ""]);
  names.delete("");
  const sources = [["", "Emitted events"], ...[...names].map((name) => [name, `Webhook ${name}`])];
  return row(
    selectField(form, "webhook", "Listen to", sources),
    typesField(form, "event_type", "Event type", {
      catalog,
      webhook: () => form.get("webhook"),
      required: true,
      hint: "A type or a webhook's event name, family.* or *. Commas separate several.",
    }),
  );
}

function scheduleFields({ form }) {
  return schedulePicker(form);
}

function narrowing(form, fields) {
  const insert = (path, control) => typeAtCursor(control, asCel(path));
  return [
    filterBuilder(form, "event_filter", "Filter", fields),
    longTextField(form, "condition", "Condition", {
      class: "mono",
      spellcheck: "false",
      placeholder: "data.total > 100 && !data.is_test",
      hint: "CEL. data and event are the payload, envelope is the whole event, now is its arrival.",
      tool: fieldMenu("Insert a field", fields, insert),
    }),
    textField(form, "source_pattern", "Source", { placeholder: "billing/*", hint: "A glob." }),
  ];
}

function target({ form, targets }) {
  return row(
    textField(form, "target_name", "Target", {
      ...TARGET_NAME_RULES,
      suggest: () => targets.map(({ name }) => name),
      hint: "It need not exist yet.",
    }),
    selectField(form, "target_type", "Target type", { workflow: "Workflow", function: "Function" }),
  );
}

function input(form, fields) {
  const insert = (path, control) => {
    if (!control.validity.valid) return typeAtCursor(control, asTemplate(path));
    const mapping = form.get("input_mapping") ?? {};
    control.value = pretty({ ...mapping, [freeName(mapping, path)]: asTemplate(path) });
  };
  const isUsed = ["inputs", "args", "instructions"].some((name) => form.get(name));
  return [
    jsonField(form, "input_mapping", "Input mapping", {
      isObject: true,
      placeholder: '{ "id": "{{event.data.id}}" }',
      hint: "With no input of any kind, the target gets the payload as __triggerPayload.",
      tool: fieldMenu("Map a field", fields, insert),
    }),
    h("details", { open: isUsed }, h("summary", "More kinds of input"), moreInput(form)),
  ];
}

/** The path's last key, or the whole path if that name is taken. */
function freeName(mapping, path) {
  const keys = path.split(".");
  return Object.hasOwn(mapping, keys.at(-1)) ? keys.join("_") : keys.at(-1);
}

function moreInput(form) {
  return h(
    "div.stack",
    jsonField(form, "inputs", "Inputs by path", {
      isObject: true,
      rows: 3,
      placeholder: '{ "title": { "path": "issue.title", "default": "" } }',
      hint: "Paths into the payload. One without a default is required.",
    }),
    jsonField(form, "args", "Fixed arguments", {
      isObject: true,
      rows: 3,
      hint: "Sent as they are, with the payload beside them as __triggerPayload.",
    }),
    longTextField(form, "instructions", "Instructions", { hint: "Passed as __instructions." }),
  );
}
