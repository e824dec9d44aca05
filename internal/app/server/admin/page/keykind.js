// A key's kind and settings, as people read them.

import { element } from "./dom.js";
import { whole } from "./format.js";

const periodNames = { day: "Daily", month: "Monthly", year: "Yearly" };

// The alerts in deploy/alerts.yaml have the same shares.
const filling = 0.7;
const nearlyFull = 0.9;

export const kinds = (key) => [key.family && "Family", periodNames[key.period], key.ordered && "Ordered", key.max && "Bounded"].filter(Boolean);

// Separators would hide the date in a dated ID.
export const idText = (key, id) => (key.period ? id : whole(id));

// A dated key's stored mark stays in the period of its last use.
export const markText = (key) => idText(key, (key.period && key.next) || key.mark);

export function fullnessTone(fullness) {
  if (fullness > nearlyFull) return "bad";
  return fullness > filling ? "warn" : "";
}

// percent rounds down, so that 100% means full.
export const percent = (share) => `${Math.floor(share * 1000 + 1e-9) / 10}%`;

// room says how many IDs a dated or bounded key has. It is empty for any other.
export function room({ period, digits, max }) {
  if (period) return `${whole(10n ** BigInt(digits) - 1n)} a ${period}`;
  return max ? `up to ${whole(max)}` : "";
}

// facts takes pairs of a name and a value, and leaves out those without a value.
export const facts = (...pairs) => pairs.filter(([, value]) => value).map(([name, value]) =>
  element("div", {}, element("dt", {}, name), element("dd", {}, element("bdi", {}, value))));
