// The IDs of a time span, as firn range gives them.

import * as api from "./api.js";
import { chosenLayout } from "./decoder.js";
import { byId, setText } from "./dom.js";
import { date, duration } from "./format.js";

let started = false;

export function startSpan({ time }) {
  if (started) return;
  started = true;
  byId("span-from").value ||= date(time);
  byId("span-to").value ||= date(time);
  refresh();
}

const refresh = api.latest(byId("span-outcome"), loadRange, showRange, (error) => show("", "", error.message));

async function loadRange() {
  const [from, to, zone] = ["span-from", "span-to", "span-zone"].map((id) => byId(id).value.trim());
  if (!from || !to) throw new Error("Give both ends of the span a date, or a date and a time.");
  const throughItsEnd = to.replace(/[T ]\d\d:\d\d:\d\d(?![.,\d])/i, "$&.999");
  // To the server, Local would be its own zone.
  const named = zone.toLowerCase() === "local" ? Intl.DateTimeFormat().resolvedOptions().timeZone : zone;
  return api.get("admin/range", { layout: chosenLayout(), from, to: throughItsEnd, zone: named });
}

function showRange({ lo, hi, from, to }) {
  const seconds = (Date.parse(to) + 1 - Date.parse(from)) / 1000;
  show(`WHERE id BETWEEN ${lo} AND ${hi}`, `From ${from} through ${to}, which is ${duration(seconds)}.`, "");
}

function show(result, reading, error) {
  setText(byId("span-result"), result);
  setText(byId("span-reading"), reading);
  setText(byId("span-error"), error);
}

byId("decoder").addEventListener("input", refresh);
api.session.addEventListener("back", () => started && refresh());
