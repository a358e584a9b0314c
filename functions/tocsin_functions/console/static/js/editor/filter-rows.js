// A filter pattern as rows of `{ path, operator, text }`, and back. Pure.

import { parse, typeOf } from "../json.js";

const SCALARS = ["string", "number", "boolean", "null"];
const isScalar = (value) => SCALARS.includes(typeOf(value));
const isScalarList = (value) => Array.isArray(value) && value.length > 0 && value.every(isScalar);

/** What a pattern's leaf holds under `key`, if it holds nothing else. */
function sole(matchers, key) {
  const [matcher, ...others] = matchers;
  const isSole =
    !others.length && typeOf(matcher) === "object" && Object.keys(matcher).length === 1;
  return isSole ? matcher[key] : undefined;
}

/** Text as it is, unless it would read back as something else. */
function show(value) {
  const isPlain = typeof value === "string" && /^[^\s",]([^\n\r",]*[^\s",])?$/.test(value);
  return isPlain && literal(value) === value ? value : JSON.stringify(value);
}

/** `5`, `true`, `null` and `"5"` are JSON; the rest, and digits for a text field, are text. */
export function literal(text, fieldType) {
  const trimmed = text.trim();
  try {
    const value = parse(trimmed);
    const isDigitsOfText = fieldType === "string" && typeOf(value) === "number";
    return isScalar(value) && !isDigitsOfText ? value : trimmed;
  } catch {
    return trimmed;
  }
}

function literals(text, fieldType) {
  const parts = text.match(/\s*"(?:[^"\\]|\\.)*"\s*|[^,]+/g) ?? [];
  return parts.filter((part) => part.trim()).map((part) => literal(part, fieldType));
}

function numbers(text, howMany, advice) {
  const values = literals(text);
  if (values.length === howMany && values.every((each) => typeOf(each) === "number")) return values;
  throw new RangeError(advice);
}

const showAll = (values) => values.map(show).join(", ");

const onText = (label, key) => ({
  label,
  write: (text) => [{ [key]: text }],
  read(matchers) {
    const text = sole(matchers, key);
    return typeof text === "string" && text && !/[\n\r]/.test(text) ? text : undefined;
  },
});

const comparing = (label, sign) => ({
  label,
  write: (text) => [{ numeric: [sign, ...numbers(text, 1, "needs a number, such as 1500")] }],
  read(matchers) {
    const terms = sole(matchers, "numeric");
    return terms?.length === 2 && terms[0] === sign ? show(terms[1]) : undefined;
  },
});

const existing = (label, exists) => ({
  label,
  takesNoValue: true,
  write: () => [{ exists }],
  read: (matchers) => (sole(matchers, "exists") === exists ? "" : undefined),
});

/** `write` makes a pattern's leaf from text. `read` does the reverse, or gives `undefined`. */
export const OPERATORS = {
  is: {
    label: "is",
    write: (text, type) => [literal(text, type)],
    read: (all) => (all.length === 1 && isScalar(all[0]) ? show(all[0]) : undefined),
  },
  isNot: {
    label: "is not",
    write: (text, type) => [{ "anything-but": literal(text, type) }],
    read(matchers) {
      const value = sole(matchers, "anything-but");
      return isScalar(value) ? show(value) : undefined;
    },
  },
  oneOf: {
    label: "is one of",
    example: "a, b, c",
    write: literals,
    read: (matchers) => (isScalarList(matchers) ? showAll(matchers) : undefined),
  },
  noneOf: {
    label: "is none of",
    example: "a, b, c",
    write: (text, type) => [{ "anything-but": literals(text, type) }],
    read(matchers) {
      const values = sole(matchers, "anything-but");
      return isScalarList(values) ? showAll(values) : undefined;
    },
  },
  prefix: onText("starts with", "prefix"),
  suffix: onText("ends with", "suffix"),
  wildcard: { ...onText("matches", "wildcard"), example: "release/*" },
  anyCase: onText("is, in any case", "equals-ignore-case"),
  above: comparing("is above", ">"),
  atLeast: comparing("is at least", ">="),
  below: comparing("is below", "<"),
  atMost: comparing("is at most", "<="),
  between: {
    label: "is between",
    example: "1, 10",
    write(text) {
      const [low, high] = numbers(text, 2, "needs two numbers, such as 1, 10");
      return [{ numeric: [">=", low, "<=", high] }];
    },
    read(matchers) {
      const terms = sole(matchers, "numeric");
      const isRange = terms?.length === 4 && terms[0] === ">=" && terms[2] === "<=";
      return isRange ? showAll([terms[1], terms[3]]) : undefined;
    },
  },
  cidr: { ...onText("is in network", "cidr"), example: "10.0.0.0/8" },
  exists: existing("exists", true),
  absent: existing("is absent", false),
};

/** `null` for a filter that rows cannot say exactly. Each row keeps its `matchers` until edited. */
export function toRows(filter) {
  if (typeOf(filter ?? {}) !== "object") return null;
  const rows = [...leaves(filter ?? {}, [])].map(([path, matchers]) => toRow(path, matchers));
  const isExact = rows.every(Boolean) && new Set(rows.map((row) => row.path)).size === rows.length;
  return isExact ? rows : null;
}

function* leaves(pattern, keys) {
  for (const [key, value] of Object.entries(pattern)) {
    const isBranch = typeOf(value) === "object" && Object.keys(value).length;
    if (isBranch) yield* leaves(value, [...keys, key]);
    else yield [[...keys, key].join("."), value];
  }
}

function toRow(path, matchers) {
  if (!Array.isArray(matchers) || path.split(".").includes("$or")) return null;
  for (const [operator, { read }] of Object.entries(OPERATORS)) {
    const text = read(matchers);
    if (text !== undefined) return { path, operator, text, matchers };
  }
  return null;
}

/** Throws a `RangeError` with advice for a row that is half done. A blank row is left out. */
export function toFilter(rows, fieldTypes) {
  const pattern = new Map();
  for (const row of rows.filter(({ path, text }) => path || text)) {
    if (!row.path) throw new RangeError("Each rule needs a field.");
    if (pattern.has(row.path)) {
      throw new RangeError(`${row.path} has two rules. Use “is one of” or “is between”.`);
    }
    pattern.set(row.path, row.matchers ?? matchersOf(row, fieldTypes.get(row.path)));
  }
  return pattern.size ? Object.fromEntries(pattern) : undefined;
}

function matchersOf({ path, operator, text }, fieldType) {
  const { write, takesNoValue } = OPERATORS[operator];
  if (!text && !takesNoValue) throw new RangeError(`The rule on ${path} needs a value.`);
  try {
    return write(text, fieldType);
  } catch (error) {
    throw new RangeError(`The rule on ${path} ${error.message}.`, { cause: error });
  }
}
