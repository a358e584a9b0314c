// Tries a trigger on a sample event: as a dry run, or for real.

import { api, path } from "../api.js";
import { entriesFor, loadCatalog } from "../catalog.js";
import { jsonBlock } from "../components/code.js";
import { formDialog } from "../components/dialog.js";
import { eventName } from "../components/event-table.js";
import { facts, notice } from "../components/layout.js";
import { fill, h } from "../dom.js";
import { absolute, listOf } from "../format.js";
import { field, jsonField, select } from "../forms/fields.js";
import { eventsThatFire } from "../heard.js";
import { go } from "../router.js";

export async function dryRunDialog(trigger) {
  const samples = await samplesFor(trigger);
  const result = h("div.stack", { role: "status" });
  const { form } = formDialog({
    title: `Test ${trigger.name}`,
    value: { event: samples[0].event },
    action: "Run test",
    staysOpen: true,
    wide: true,
    fields: (own) => h("div.columns", h("div.stack", sampleFields(own, samples)), result),
    async submit(sample) {
      fill(result, outcome(await api.post(path`/triggers/${trigger.name}/test`, sample)));
    },
  });
  const reset = () => fill(result, h("p.hint", "A test starts nothing and stores nothing."));
  form.onChange(reset);
  reset();
}

export async function runNowDialog(trigger) {
  const samples = await samplesFor(trigger);
  const text = `This starts ${trigger.target_name} for real, whatever the filter says.`;
  formDialog({
    title: `Run ${trigger.name} now`,
    value: { event: samples[0].event },
    action: "Run now",
    fields: (form) => [h("p", text), trigger.kind !== "scheduled" && sampleFields(form, samples)],
    async submit(sample) {
      const body = trigger.kind === "scheduled" ? {} : sample;
      const firing = await api.post(path`/triggers/${trigger.name}/run`, body);
      go(path`/firings/${firing.id}`);
    },
  });
}

/** Real events first, then the catalog's samples, then an empty one. */
async function samplesFor(trigger) {
  const { webhook } = trigger;
  const [events, catalog] = await Promise.all([
    eventsThatFire(trigger, 10),
    loadCatalog({ webhook }),
  ]);
  const made = (name, data) =>
    webhook ? { type: "webhook.received", subject: name, data } : { type: name, data };
  const ownName = trigger.kind === "reactive" ? null : { trigger_name: trigger.name };
  const fromCatalog = ({ type, sample_payload: sample }) => ({
    label: `The catalog's sample of ${type}`,
    event: made(type, ownName ? { ...sample, ...ownName } : (sample ?? {})),
  });
  const someName = listOf(trigger.event_type)[0].replace("*", "example");
  return [
    ...events.map(fromLog),
    ...entriesFor(catalog, trigger).slice(0, 20).map(fromCatalog),
    { label: "An empty event", event: made(someName, { ...ownName }) },
  ];
}

function fromLog(event) {
  const { specversion, tenantid, position, ...sample } = event;
  return { label: `${eventName(event)}, ${absolute(event.time)}`, event: sample };
}

function sampleFields(form, samples) {
  const json = jsonField(form, "event", "Event", { isObject: true, required: true, rows: 15 });
  const choose = (index) => {
    form.set("event", samples[index].event);
    json.reload();
  };
  const control = select(
    samples.map(({ label }, index) => [index, label]),
    0,
    choose,
  );
  return [field({ label: "Start from", control }), json];
}

function outcome({ matched, reason, dedup_key: key, input_mapping_result: input }) {
  return [
    notice(matched ? "good" : "warn", matched ? "A match" : "No match", reason),
    facts({ "Dedup key": key && h("code", key) }),
    input !== null && [h("h3", "The target's input"), jsonBlock(input, "input")],
  ];
}
