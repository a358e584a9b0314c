// Declares an event type of the tenant's own, or edits one.

import { api, path } from "../api.js";
import { formDialog } from "../components/dialog.js";
import { jsonField, longTextField, row, textField } from "../forms/fields.js";
import { changes } from "../json.js";

export const CUSTOM_TYPES = "/triggers/events/types/custom";

/** `entry` is a custom type to edit, an observed one to start from, or null. */
export function customTypeDialog(entry, onSaved) {
  const isDeclared = entry?.kind === "custom";
  const start = entry && {
    type: entry.type,
    description: entry.description ?? undefined,
    sample_payload: entry.sample_payload ?? undefined,
    // Editing a description must not turn what was only observed into a declared schema.
    schema:
      isDeclared && entry.schema_origin !== "declared" ? undefined : (entry.schema ?? undefined),
  };
  formDialog({
    title: isDeclared ? `Edit ${entry.type}` : "New custom type",
    value: start ?? {},
    action: "Save type",
    wide: true,
    fields: (form) => [
      textField(form, "type", "Type", { required: true, readonly: isDeclared }),
      longTextField(form, "description", "Description"),
      row(
        jsonField(form, "sample_payload", "Sample payload", { rows: 10 }),
        jsonField(form, "schema", "JSON Schema", {
          rows: 10,
          isObject: true,
          hint: "A payload that breaks it is still accepted, with a warning.",
        }),
      ),
    ],
    async submit(draft) {
      if (isDeclared) await api.patch(CUSTOM_TYPES + path`/${entry.type}`, changes(start, draft));
      else await api.post(CUSTOM_TYPES, draft);
      await onSaved(draft.type);
    },
  });
}
