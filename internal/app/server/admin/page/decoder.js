// The decoder: an ID's bits by field.

import * as api from "./api.js";
import { byId, element, setText } from "./dom.js";
import { count, whole } from "./format.js";
import { revealWorker } from "./workers.js";

const idBits = 64;
const maxIDBytes = 2048; // the server's limit; far more would not fit in a URL
const longestLeadMs = 86_400_000; // as in firn inspect
const picker = byId("decode-layout");
let started = false;
let server = null; // its latest status

export async function startDecoder(status) {
  server = status;
  if (started) return;
  started = true;
  try {
    const { presets } = await api.get("admin/layouts");
    picker.lastElementChild.before(...presets.map((name) => element("option", {}, name)));
    refresh();
  } catch {
    started = false; // the next status tries again
  }
}

export const chosenLayout = () => (picker.value === "custom" ? byId("decode-spec").value : picker.value);

const decode = api.latest(byId("decoded"), loadID, showID, (error) => {
  setText(byId("decode-error"), error.message);
  setText(byId("decode-note"), "");
  byId("decode-bits").replaceChildren();
  byId("decode-values").replaceChildren();
  byId("decode-worker").replaceChildren();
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

  setText(byId("decode-error"), decoded && describeDoubt(decoded, bits.slice(0, unused)));
  byId("decode-worker").replaceChildren(...(decoded ? describeWorker(decoded, layout) : []));
  setText(byId("decode-note"), decoded && describeReading(decoded, text));
  byId("decode-bits").replaceChildren(...tones.map((tone, i) => element("span", { class: bits[i] === "1" ? `${tone} set` : tone }, bits[i])));
  byId("decode-values").replaceChildren(...fields.map((field) => element("div", { class: field.tone },
    element("dt", {}, `${field.name} · ${count(field.bits, "bit")}`),
    element("dd", { class: "mono" }, decoded ? textOf(field) : "–"))));
}

function describeDoubt(decoded, unusedBits) {
  if (unusedBits.includes("1")) return "This ID has bits set above the layout's fields. It comes from another layout: pick that one.";
  return decoded.unix_ms > Date.parse(server.time) + longestLeadMs ? "That time is in the future. The ID may come from another layout: try the others in the list." : "";
}

// The server leaves out the worker's number where a field already shows it.
function describeWorker({ worker_number: flat, fields }, layout) {
  const { sequence: _, ...node } = fields;
  const number = flat ?? node.worker ?? Object.values(node)[0] ?? 0;
  if (!server.snowflake || layout.name !== server.layout.name) return [`That is worker number ${number} of its layout.`];
  const link = element("a", { href: "#workers" }, `worker number ${number}`);
  link.addEventListener("click", (event) => {
    event.preventDefault(); // which would take the focus from the worker's square
    byId("workers").scrollIntoView();
    revealWorker(Number(number));
  });
  return ["That is ", link, " in the Workers panel. Its holder may have changed since."];
}

function refresh() {
  byId("decode-custom").hidden = picker.value !== "custom";
  decode();
}

byId("decoder").addEventListener("input", refresh);
api.session.addEventListener("back", () => started && refresh());
