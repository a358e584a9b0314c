// Edits a target's settings, and launches a target by hand.

import { api, fieldError, path, unlessGone } from "../api.js";
import { formDialog } from "../components/dialog.js";
import {
  checkField,
  jsonField,
  longTextField,
  numberField,
  row,
  selectField,
  TARGET_NAME_RULES,
  textField,
} from "../forms/fields.js";
import { changes, typeOf } from "../json.js";
import { go } from "../router.js";
import { session } from "../session.js";

const TYPES = { workflow: "Workflow", function: "Function" };

export function targetDialog(saved, onSaved) {
  const start = { type: "workflow", is_active: true, ...saved };
  start.input_schema ??= undefined;
  formDialog({
    title: saved ? `Settings of ${saved.name}` : "New target",
    value: start,
    action: "Save settings",
    fields: (form) => settings(form, saved),
    async submit(draft) {
      const route = path`/targets/${draft.name}`;
      if (!saved && (await unlessGone(api.get(route)))?.created_at) {
        throw fieldError("name", "this target has settings already.");
      }
      await api.put(route, { type: draft.type, ...changes(start, draft) });
      await onSaved(draft.name);
    },
  });
}

function settings(form, saved) {
  return [
    row(
      !saved && textField(form, "name", "Name", TARGET_NAME_RULES),
      selectField(form, "type", "Type", TYPES),
    ),
    longTextField(form, "description", "Description", { rows: 1 }),
    numberField(form, "max_concurrency", "Most at once", {
      hint: "For Standard workflows. Further firings wait, and start oldest first.",
    }),
    jsonField(form, "input_schema", "Input schema", {
      isObject: true,
      hint: "JSON Schema. It fills in defaults, and an input that breaks it is a dead firing.",
    }),
    session.caller.is_operator &&
      textField(form, "arn", "ARN", { hint: "A state machine or function, if not the default." }),
    checkField(form, "is_active", "Turned on", { hint: "When off, it gets no new firings." }),
  ];
}

export function launchDialog(target) {
  formDialog({
    title: target ? `Launch ${target.name}` : "Launch a target",
    value: { name: target?.name, input: outline(target?.input_schema) },
    action: "Launch",
    fields: (form) => [
      !target && textField(form, "name", "Target", TARGET_NAME_RULES),
      jsonField(form, "input", "Input", { isObject: true, rows: 8 }),
      longTextField(form, "notes", "Notes", { hint: "Passed as __notes." }),
    ],
    async submit({ name, ...launch }) {
      const firing = await api.post(path`/targets/${name}/launch`, launch);
      go(path`/firings/${firing.id}`);
    },
  });
}

/** An input to start from: the schema's defaults, and a blank for each required field. */
function outline(schema) {
  const required = [schema?.required ?? []].flat().map((name) => [name, null]);
  const defaults = Object.entries(schema?.properties ?? {})
    .filter(([, property]) => typeOf(property) === "object" && "default" in property)
    .map(([name, property]) => [name, property.default]);
  return Object.fromEntries([...required, ...defaults]);
}
