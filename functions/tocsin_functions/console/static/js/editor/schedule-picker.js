// When a schedule fires: picked or written as cron, with the times that come next.

import { api } from "../api.js";
import { segmented } from "../components/button.js";
import { fill, h } from "../dom.js";
import {
  durationField,
  field,
  fold,
  longTextField,
  row,
  select,
  selectField,
  textField,
  textInput,
} from "../forms/fields.js";
import { whenSettled } from "../forms/settled.js";
import { pick } from "../json.js";
import { toCron, toPlan } from "./cron.js";
import { zoneField } from "./hours.js";
import { toClock } from "./week.js";

const MODES = {
  hourly: "Hourly",
  daily: "Daily",
  weekly: "Weekly",
  monthly: "Monthly",
  cron: "Cron",
};
const DAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const CATCH_UP = { latest: "Run the latest", skip: "Skip them", once: "Run each once" };

export function schedulePicker(form) {
  const at = (name) => `schedule_config.${name}`;
  const isBounded = ["start", "end", "jitter_seconds"].some((name) => form.get(at(name)));
  return [
    timetableFields(form, "schedule_config"),
    selectField(form, at("catch_up"), "Times missed in an outage", CATCH_UP),
    fold(
      "Start, end and jitter",
      isBounded,
      row(
        textField(form, at("start"), "Not before", { placeholder: "2027-03-01" }),
        textField(form, at("end"), "Not after", { hint: "A date or a time, in its time zone." }),
        durationField(form, at("jitter_seconds"), "Each may be late by up to"),
      ),
    ),
    longTextField(form, at("note"), "Note"),
  ];
}

/** The `cron` and `timezone` of the object at `at`. */
export function timetableFields(form, at) {
  const cron = `${at}.cron`;
  const plan = toPlan(form.get(cron));
  const controls = h("div.row");
  const update = (changed) => form.set(cron, toCron(Object.assign(plan, changed)));
  const draw = () => fill(controls, planControls(form, cron, plan, update));

  function choose(mode) {
    if (mode === "cron") plan.mode = mode;
    else update({ mode });
    draw();
  }

  draw();
  return [
    segmented("Repeat", MODES, plan.mode, choose),
    controls,
    zoneField(form, `${at}.timezone`),
    nextTimes(form, at),
  ];
}

function planControls(form, cron, plan, update) {
  if (plan.mode === "cron") {
    const hint =
      "Minute, hour, day of the month, month and day of the week, with L, W and #; @daily and its " +
      "kin; or cron(…), rate(…) and at(…) as EventBridge Scheduler writes them.";
    return textField(form, cron, "Cron expression", { required: true, class: "mono", hint });
  }
  if (plan.mode === "hourly") {
    const control = numbered(0, 59, plan.minute, (minute) => update({ minute }));
    return field({ path: cron, label: "Minutes past the hour", control });
  }
  return [
    plan.mode === "weekly" && weekdays(plan, update),
    plan.mode === "monthly" &&
      field({
        label: "Day of the month",
        hint: "A month without this day is passed over. For the last day, write L under Cron.",
        control: numbered(1, 31, plan.day, (day) => update({ day })),
      }),
    timeOfDay(cron, plan, update),
  ];
}

function numbered(first, last, chosen, onChoose) {
  const all = Array.from({ length: last - first + 1 }, (_, index) => first + index);
  return select(
    all.map((each) => [each, each]),
    chosen,
    (value) => onChoose(Number(value)),
  );
}

function timeOfDay(path, plan, update) {
  const shown = toClock(plan.hour * 60 + plan.minute);
  const write = (text) => {
    const [hour, minute] = text.split(":").map(Number);
    if (text) update({ hour, minute });
  };
  const control = textInput(shown, write, { type: "time", required: true });
  return field({ path, label: "Time of day", control });
}

function weekdays(plan, update) {
  const toggle = (day, element) => {
    const isOn = plan.days.includes(day);
    const days = isOn ? plan.days.filter((each) => each !== day) : [...plan.days, day];
    if (!days.length) return;
    element.ariaPressed = String(!isOn);
    update({ days });
  };
  const buttons = [1, 2, 3, 4, 5, 6, 0].map((day) => {
    const onclick = ({ currentTarget }) => toggle(day, currentTarget);
    const pressed = String(plan.days.includes(day));
    return h("button", { type: "button", "aria-pressed": pressed, onclick }, DAYS[day]);
  });
  return h("fieldset.wide", h("legend", "Days"), h("div.segmented", buttons));
}

function nextTimes(form, at) {
  const timetable = () => pick(form.get(at) ?? {}, ["cron", "timezone", "start", "end"]);
  const element = h("div.next-times", { "aria-live": "polite" });
  const ask = whenSettled(
    () => api.post("/schedules/preview", timetable()),
    (answer) => fill(element, upcoming(answer, timetable().timezone)),
    (error) => fill(element, h("p.hint", error.message)),
  );
  form.onChange((path) => element.isConnected && path.startsWith(`${at}.`) && ask());
  ask();
  return element;
}

function upcoming({ description, times }, zone) {
  const timeZone = knownZone(zone);
  const inZone = (time) =>
    new Date(time).toLocaleString(undefined, { dateStyle: "full", timeStyle: "short", timeZone });
  return [
    h("strong", description),
    h(
      "ol",
      { "aria-label": "Next times" },
      times.map((time) => h("li", inZone(time))),
    ),
    h("p.hint", times.length ? `Shown in ${timeZone}.` : "It has no time left."),
  ];
}

/** The server's list of zones may be newer than the browser's. */
function knownZone(timeZone = "UTC") {
  try {
    new Date().toLocaleString(undefined, { timeZone });
    return timeZone;
  } catch {
    return "UTC";
  }
}
