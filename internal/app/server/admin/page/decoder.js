// The decoder: an ID's bits by field, and a time span's IDs.

import * as api from "./api.js";
import { byId, element, setText } from "./dom.js";
import { count, date, whole } from "./format.js";

const idBits = 64;
const maxIDBytes = 2048; // the server's limit; far more would not fit in a URL
const picker = byId("decode-layout");
let started = false;

export async function startDecoder(status) {
  if (started) return;
  started = true;
  byId("span-from").value ||= `${date(status.time)}T00:00:00`;
  byId("span-to").value ||= `${date(status.time)}T23:59:59`;
  try {
    const { presets } = await api.get("admin/layouts");
    picker.lastElementChild.before(...presets.map((name) => element("option", {}, name)));
    refresh();
  } catch {
    started = false; // the next status tries again
  }
}

const chosenLayout = () => (picker.value === "custom" ? byId("decode-spec").value : picker.value);

const decode = api.latest(loadID, showID, (error) => {
  setText(byId("decode-error"), error.message);
  setText(byId("decode-note"), "");
  byId("decode-bits").replaceChildren();
  byId("decode-values").replaceChildren();
});

// The server reads the text. A link brings its site's layout, unless one is chosen.
async function loadID() {
  const text = byId("decode-id").value.trim();
  const chosen = chosenLayout();
  if (new TextEncoder().encode(text).length > maxIDBytes) throw new Error(`That is over ${whole(maxIDBytes)} bytes long. Paste one ID or link.`);
  const decoded = text && await api.get("inspect", { id: text, layout: chosen });
  const { layout } = await api.get("admin/layouts", { layout: decoded.layout ?? chosen });
  return { layout, decoded, text };
}

function describeReading({ id, layout, note }, text) {
  if (note) return `Check this: ${note}.`;
  if (layout) return `Read as ${id}, in the link's layout, ${layout}.`;
  return id === text ? "" : `Read as ${id}.`;
}

// With no ID it shows the layout alone.
function showID({ layout, decoded, text }) {
  const bits = decoded ? BigInt(decoded.id).toString(2).padStart(idBits, "0") : "·".repeat(idBits);
  const unused = idBits - layout.fields.reduce((sum, field) => sum + field.bits, 0);
  const fields = layout.fields.map((field, i) => ({ ...field, tone: `field-${field.name === "sequence" ? field.name : i}` }));
  const tones = [{ bits: unused, tone: "field-unused" }, ...fields].flatMap((field) => Array(field.bits).fill(field.tone));
  const textOf = ({ name }) => (name === "time" ? decoded.time : String(decoded.fields[name]));

  setText(byId("decode-error"), bits.slice(0, unused).includes("1") ? "This ID has bits set above the layout's fields. It comes from another layout: pick that one." : "");
  setText(byId("decode-note"), decoded && describeReading(decoded, text));
  byId("decode-bits").replaceChildren(...tones.map((tone, i) => element("span", { class: bits[i] === "1" ? `${tone} set` : tone }, bits[i])));
  byId("decode-values").replaceChildren(...fields.map((field) => element("div", { class: field.tone },
    element("dt", {}, `${field.name} · ${count(field.bits, "bit")}`),
    element("dd", { class: "mono" }, decoded ? textOf(field) : "–"))));
}

const findRange = api.latest(loadRange, ({ lo, hi }) => showRange(`WHERE id BETWEEN ${lo} AND ${hi}`, ""), (error) => showRange("", error.message));

async function loadRange() {
  const [from, to] = [byId("span-from").valueAsNumber, byId("span-to").valueAsNumber];
  if (Number.isNaN(from + to)) throw new Error("Give both ends of the span a date and a time.");
  const lastMillisecond = 999;
  return api.get("admin/range", { layout: chosenLayout(), from: new Date(from).toISOString(), to: new Date(to + lastMillisecond).toISOString() });
}

function showRange(result, error) {
  setText(byId("span-result"), result);
  setText(byId("span-error"), error);
}

function refresh() {
  byId("decode-custom").hidden = picker.value !== "custom";
  decode();
  findRange();
}

byId("decoder").addEventListener("input", refresh);
