// The table of segment keys.

import { isRaised, setAlarm, showStoreTrouble } from "./alarms.js";
import * as api from "./api.js";
import { byId, element, setChildren, setText } from "./dom.js";
import { compact, count, whole } from "./format.js";
import { recoveryAdvice } from "./health.js";
import { askToAdvance, askToCreate } from "./keydialog.js";
import { Pager } from "./pager.js";

const search = byId("key-search");
const pager = new Pager(byId("key-pager"), 10, () => refreshKeys());
let shown = [];

export const refreshKeys = api.latest(
  () => api.get("admin/keys", { search: search.value, offset: pager.offset, limit: pager.size }),
  showKeys,
  (error) => {
    if (error.code === "unavailable") showStoreTrouble(byId("key-error"), error.message);
    if (error.code !== "off") return;
    search.parentElement.hidden = true;
    setText(byId("key-empty"), "This server issues only snowflake IDs. Start it without --only to use keys.");
  },
);

function showKeys(page) {
  shown = page.keys;
  search.parentElement.hidden = false;
  showStoreTrouble(byId("key-error"), page.stale, page.listed_at);
  setAlarm("halted", "bad", page.halted > 0 &&
    `${count(page.halted, "key")} halted because the store lost writes. ${isRaised("loss") ? "A recovery lifts every halt." : recoveryAdvice}`);
  setText(byId("key-count"), page.matches === page.total ? whole(page.total) : `${whole(page.matches)} of ${whole(page.total)}`);
  setText(byId("key-empty"), emptyAdvice(page));
  byId("key-table").hidden = shown.length === 0;
  setChildren(byId("key-rows"), shown.map(keyRow));
  pager.show(page.matches);
}

function emptyAdvice({ total, matches }) {
  if (total === 0 && isRaised("loss")) return "The store has no keys. One that it has lost must never be created again below the IDs that it gave.";
  if (total === 0) return "No keys yet. A key is a counter, such as “order”. Choose Create key, then take its IDs from /v1/segment/order.";
  return matches === 0 ? "No key contains that text. Shorten the search, or create the key." : "";
}

function keyRow(key) {
  const { local } = key;
  const number = (label, ...content) => element("td", { class: "number", "data-label": label }, ...content);
  const note = (text) => element("small", {}, text);
  const name = element("td", {}, element("bdi", {}, key.key));
  if (key.halted) name.append(element("span", { class: "badge bad" }, "Halted"));
  return element("tr", { class: key.halted ? "halted" : "" },
    name,
    number("Mark", whole(key.mark), key.highest_mark ? note(`had reached at least ${whole(key.highest_mark)}`) : ""),
    number("Step", whole(key.step), local?.step > key.step ? note(`grown to ${compact(local.step)}`) : ""),
    number("IDs/s here", local ? compact(local.rate) : "–"),
    rangeCell("Current range", local?.current_used, local?.current_size, "none on this node"),
    rangeCell("Prefetched range", 0, local?.prefetched, "not fetched yet"),
    element("td", {}, element("button", { type: "button", "aria-label": `Advance ${key.key}` }, "Advance")));
}

function rangeCell(label, used, size, whenAbsent) {
  const fill = element("div");
  fill.style.width = size ? `${(100 * used) / size}%` : "0";
  return element("td", { "data-label": label },
    element("div", { class: size ? "bar reserved" : "bar" }, fill),
    element("small", {}, size ? `${compact(used)} of ${compact(size)} used` : whenAbsent));
}

function changed(message) {
  setText(byId("key-done"), message);
  refreshKeys();
}

search.addEventListener("input", () => {
  pager.offset = 0;
  changed("");
});

byId("key-create").addEventListener("click", () => askToCreate(changed));

byId("key-rows").addEventListener("click", ({ target }) => {
  if (target.matches("button")) askToAdvance(shown[target.closest("tr").sectionRowIndex], changed);
});
