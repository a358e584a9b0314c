// What happens to a firing once it is made: when it starts, beside which others, what cancels it.

import { segmented } from "../components/button.js";
import {
  durationField,
  linesField,
  numberField,
  row,
  selectField,
  textField,
} from "../forms/fields.js";
import { alternatives, listPart, optionalPart } from "../forms/parts.js";
import { hoursPart } from "./hours.js";
import { asTemplate, keyField } from "./offers.js";
import { selectorFields } from "./selector.js";

const WAITS = {
  seconds: "For a while",
  until: "Until a time in the event",
  none: "Only for working hours",
};
const EXCESS = {
  queue: "Waits its turn",
  drop: "Is dropped",
  latest: "Waits, in place of the one that was waiting",
  replace: "Stops the oldest running one",
};

export function firingLifeFields(editor, fields) {
  const { form } = editor;
  const keyHint = "The firing's key. Limits and cancels go by it, and a thing's story finds it.";
  return [
    keyField(form, "firing_key", "Each firing is about", fields, keyHint),
    optionalPart(form, "delay", {
      label: "Delay",
      hint: "Make the firing now, and start it later.",
      start: { seconds: 3600 },
      draw: () => delayFields(form, fields),
    }),
    optionalPart(form, "concurrency", {
      label: "Limit how many run at once",
      hint: "For each key. With a limit of 1, a key's firings run one after another.",
      start: { limit: 1, excess: "queue" },
      draw: () =>
        row(
          numberField(form, "concurrency.limit", "Most at once", { placeholder: "1" }),
          selectField(form, "concurrency.excess", "One more", EXCESS),
        ),
    }),
    optionalPart(form, "cancel_on", {
      label: "Cancel on another event",
      hint: "A queued firing with that event's key never starts, and a started one is stopped.",
      start: [{}],
      draw: () =>
        listPart(form, "cancel_on", {
          noun: "cancelling event",
          fewest: 1,
          most: 10,
          blank: () => ({}),
          draw: (at) => selectorFields(editor, at, "If the firing's key is read another way."),
        }),
    }),
    optionalPart(form, "retry", {
      label: "Retry a failed run",
      hint: "For a workflow or a followed function. Only its last failure emits workflow.failed.",
      start: { attempts: 3 },
      draw: () => retryFields(form),
    }),
  ];
}

function retryFields(form) {
  return [
    row(
      numberField(form, "retry.attempts", "Most retries", { required: true, max: 20 }),
      durationField(form, "retry.seconds", "First wait", { hint: "A minute by default." }),
    ),
    row(
      numberField(form, "retry.factor", "Each wait grows by", { placeholder: "2", step: "any" }),
      durationField(form, "retry.max_seconds", "Longest wait", { hint: "An hour by default." }),
    ),
    linesField(form, "retry.errors", "Only these errors", { placeholder: "States.Timeout" }),
  ];
}

function delayFields(form, fields) {
  const chosen = ["until", "seconds"].find((name) => form.get(`delay.${name}`)) ?? "none";
  const { elements, choose } = alternatives(form, chosen, {
    seconds: {
      paths: ["delay.seconds"],
      draw: () => durationField(form, "delay.seconds", "Wait for", { required: true }),
    },
    until: {
      paths: ["delay.until", "delay.offset_seconds"],
      draw: () => untilFields(form, fields),
    },
  });
  return [
    segmented("Wait", WAITS, chosen, choose),
    elements,
    hoursPart(form, "delay.hours", {
      label: "Start only in working hours",
      hint: "A time outside them moves on to the next opening.",
      zoneHint: "Or a template.",
    }),
  ];
}

function untilFields(form, fields) {
  return row(
    textField(form, "delay.until", "Wait until", {
      required: true,
      placeholder: "{{event.data.starts_at}}",
      suggest: () => [...fields().keys()].map(asTemplate),
      hint: "A time with its zone, or Unix seconds.",
    }),
    durationField(form, "delay.offset_seconds", "Moved by", {
      min: null,
      hint: "Below zero for before that time.",
    }),
  );
}
