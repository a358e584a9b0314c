// Creates or edits a trigger of any kind, as a form or as JSON.

import { api, path } from "../api.js";
import { loadCatalog } from "../catalog.js";
import { linkButton, segmented } from "../components/button.js";
import { card, pageHeader } from "../components/layout.js";
import { toast } from "../components/toast.js";
import { fill, h } from "../dom.js";
import { definitionOf } from "../editor/definition.js";
import { kindPicker } from "../editor/kind-picker.js";
import { livePreview } from "../editor/preview.js";
import { sections } from "../editor/sections.js";
import { jsonField } from "../forms/fields.js";
import { Form } from "../forms/form.js";
import { changes } from "../json.js";
import { go, warnBeforeLeaving } from "../router.js";
import { session } from "../session.js";

export async function render({ id: name, query, signal }) {
  const [saved, catalog, webhooks, targets] = await Promise.all([
    name && api.get(path`/triggers/${name}`),
    loadCatalog(),
    api.all("/webhooks"),
    api.all("/targets"),
  ]);
  const original = saved ? definitionOf(saved) : firstDraft(query);
  const form = new Form(original, (draft) => save(name, original, draft));
  const editor = { form, catalog, webhooks, targets, isNew: !saved };
  const back = saved ? path`/triggers/${name}` : "/triggers";
  const content = h("div.stack");
  const picker = editor.isNew ? kindPicker(form, () => draw("form")) : () => null;

  function draw(view) {
    fill(content, view === "form" ? sections(editor, picker()) : card({}, asJson(form)));
  }

  function switchView(view) {
    const unread = form
      .faultyControls()
      .filter((control) => control.validity.customError || view === "form");
    form.showFaults(unread);
    if (!unread.length) draw(view);
    return !unread.length;
  }

  if (session.may("admin") && !signal.aborted) {
    warnBeforeLeaving(() => Object.keys(changes(original, form.value ?? {})).length > 0);
  }
  draw("form");
  return [
    pageHeader({
      title: saved ? `${session.may("admin") ? "Edit" : "Try a change to"} ${name}` : "New trigger",
      parent: { route: back, text: name ?? "Triggers" },
      actions: segmented("View", { form: "Form", json: "JSON" }, "form", switchView),
    }),
    h(
      "div.columns.editor",
      form.layOut(content, form.problem, footer(form, back, editor.isNew)),
      livePreview(form, signal),
    ),
  ];
}

function firstDraft({ event_type, webhook, target_name, target_type }) {
  const given = Object.entries({ event_type, webhook, target_name, target_type });
  return { is_active: true, ...Object.fromEntries(given.filter(([, value]) => value)) };
}

function asJson(form) {
  const hint = "The fields of the API, and of a file for tocsin apply.";
  return jsonField(form, "", "Definition", { isObject: true, required: true, rows: 24, hint });
}

function footer(form, back, isNew) {
  if (!session.may("admin")) return h("footer.sticky", linkButton("Done", back));
  const submit = form.submitButton(isNew ? "Create trigger" : "Save changes");
  return h("footer.sticky", linkButton("Cancel", back), submit);
}

/** Only what changed is sent, so that a field which someone else has changed since is kept. */
async function save(name, original, draft) {
  const stored = name
    ? await api.patch(path`/triggers/${name}`, changes(original, draft))
    : await api.post("/triggers", draft);
  warnBeforeLeaving(() => false);
  const isAnother = !name && stored.name !== draft.name;
  toast(isAnother ? `${stored.name} has that key already.` : `Saved ${stored.name}.`);
  go(path`/triggers/${stored.name}`);
}
