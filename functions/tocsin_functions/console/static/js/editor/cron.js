// The schedules that can be picked without writing cron, and the expression for each. Pure.

const SHAPES = {
  hourly: /^(?<minute>[0-5]?\d) \* \* \* \*$/,
  daily: /^(?<minute>[0-5]?\d) (?<hour>[01]?\d|2[0-3]) \* \* \*$/,
  weekly: /^(?<minute>[0-5]?\d) (?<hour>[01]?\d|2[0-3]) \* \* (?<days>[0-6](,[0-6])*)$/,
  monthly: /^(?<minute>[0-5]?\d) (?<hour>[01]?\d|2[0-3]) (?<day>[1-9]|[12]\d|3[01]) \* \*$/,
};

/** Any other expression has the mode `cron`, and is left as it was written. */
export function toPlan(cron) {
  const mode = Object.keys(SHAPES).find((each) => SHAPES[each].test(cron)) ?? "cron";
  const { minute = 0, hour = 9, day = 1, days = "1" } = SHAPES[mode]?.exec(cron).groups ?? {};
  return { mode, minute: +minute, hour: +hour, day: +day, days: days.split(",").map(Number) };
}

export function toCron({ mode, minute, hour, day, days }) {
  return {
    hourly: `${minute} * * * *`,
    daily: `${minute} ${hour} * * *`,
    weekly: `${minute} ${hour} * * ${days.toSorted().join(",")}`,
    monthly: `${minute} ${hour} ${day} * *`,
  }[mode];
}
