// The workers panel: the counts, the map and the table of holders.

import { showStoreTrouble } from "./alarms.js";
import * as api from "./api.js";
import { byId, element, legendItem, setChildren, setText } from "./dom.js";
import { dateTime, whole } from "./format.js";
import { Pager } from "./pager.js";
import { stateNames, WorkerMap } from "./workermap.js";

const pager = new Pager(byId("worker-pager"), 5, showTable);
const map = new WorkerMap(showTable);
let workers = [];

export async function refreshWorkers(status) {
  if (!status.snowflake) {
    setText(byId("worker-empty"), "This server issues only segment IDs, which need no workers. Start it without --only to see them.");
    return;
  }
  let list;
  try {
    list = await api.get("admin/workers");
  } catch (error) {
    if (error.code === "unavailable") showStoreTrouble(byId("worker-error"), error.message);
    return;
  }
  const own = new Set(status.snowflake.workers);
  workers = list.workers.map((w) => ({ ...w, state: w.state === "held" && own.has(w.worker) ? "own" : w.state }));
  showStoreTrouble(byId("worker-error"), list.stale, list.listed_at);
  showCounts(list.total);
  map.show(list.total, workers);
  showTable();
}

function showCounts(total) {
  const taken = workers.filter((w) => w.state !== "free");
  const countOf = (state) => (state === "free" ? total - taken.length : taken.filter((w) => w.state === state).length);
  setChildren(byId("worker-legend"), Object.entries(stateNames).map(([state, name]) => legendItem(state, name, whole(countOf(state)))));
}

function showTable() {
  const rows = workers.filter((w) => map.covers(w.worker) && (w.state !== "free" || w.pinned));
  pager.show(rows.length);
  byId("worker-table").hidden = rows.length === 0;
  setText(byId("worker-empty"), rows.length ? "" : "Every number here is free. A server claims one when it starts.");
  setChildren(byId("worker-rows"), rows.slice(pager.offset, pager.offset + pager.size).map(workerRow));
}

function workerRow(w) {
  const cell = (label, text, className = "") => element("td", { "data-label": label, class: className }, text || "–");
  return element("tr", { class: w.state },
    cell("Worker", String(w.worker)),
    cell("State", stateNames[w.state] + (w.pinned ? ", pinned" : ""), "state"),
    cell("Holder", w.holder),
    cell("Address", w.address),
    cell("Ceiling (UTC)", w.ceiling && dateTime(w.ceiling)));
}
