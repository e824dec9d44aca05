// The decoder: an ID's bits by field, and a time span's IDs.

import * as api from "./api.js";
import { byId, element, setText } from "./dom.js";
import { count, date, digits } from "./format.js";

const idBits = 64;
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
  byId("decode-bits").replaceChildren();
  byId("decode-values").replaceChildren();
});

async function loadID() {
  const text = byId("decode-id").value.trim();
  const id = digits(text);
  if (text && id === null) throw new Error("An ID is digits only. One such as 1.23E+18 was rounded by a spreadsheet: copy it from its source.");
  const query = { layout: chosenLayout() };
  const [{ layout }, decoded] = await Promise.all([api.get("admin/layouts", query), id && api.get(`inspect/${id}`, query)]);
  return { layout, decoded };
}

// With no ID it shows the layout alone.
function showID({ layout, decoded }) {
  const bits = decoded ? BigInt(decoded.id).toString(2).padStart(idBits, "0") : "·".repeat(idBits);
  const unused = idBits - layout.fields.reduce((sum, field) => sum + field.bits, 0);
  const fields = layout.fields.map((field, i) => ({ ...field, tone: `field-${field.name === "sequence" ? field.name : i}` }));
  const tones = [{ bits: unused, tone: "field-unused" }, ...fields].flatMap((field) => Array(field.bits).fill(field.tone));
  const valueOf = ({ name }) => (name === "time" ? decoded.time : String(decoded.fields[name]));

  setText(byId("decode-error"), bits.slice(0, unused).includes("1") ? "This ID has bits set above the layout's fields. It comes from another layout: pick that one." : "");
  byId("decode-bits").replaceChildren(...tones.map((tone, i) => element("span", { class: bits[i] === "1" ? `${tone} set` : tone }, bits[i])));
  byId("decode-values").replaceChildren(...fields.map((field) => element("div", { class: field.tone },
    element("dt", {}, `${field.name} · ${count(field.bits, "bit")}`),
    element("dd", { class: "mono" }, decoded ? valueOf(field) : "–"))));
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
