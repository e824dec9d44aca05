// The workers panel: the counts, the map and the table of holders.

import { showListing } from "./alarms.js";
import * as api from "./api.js";
import { byId, cell, element, legendItem, note, setChildren, setText } from "./dom.js";
import { ago, dateTime, whole } from "./format.js";
import { Pager } from "./pager.js";
import { stateNames, WorkerMap } from "./workermap.js";

// A number whose holder died young is free within seconds. It stays in the table for this long, so that the death shows.
const unreleasedSeconds = 15 * 60;

const search = byId("worker-search");
const pager = new Pager(byId("worker-pager"), showTable);
const map = new WorkerMap(showTable);
let workers = [];

export const refreshWorkers = api.latest(
  byId("worker-list"),
  async ({ snowflake }) => snowflake && { ...(await api.get("admin/workers")), own: new Set(snowflake.workers) },
  showWorkers,
  (error) => showListing(byId("worker-error"), error.message),
);

function showWorkers(list) {
  search.hidden = !list;
  if (!list) return setText(byId("worker-empty"), "This server issues only segment IDs, which need no workers. Start it without --only to see them.");
  const stateOf = (w) => (w.state === "held" && (w.silent ? "silent" : list.own.has(w.worker) && "own")) || w.state;
  workers = list.workers.map((w) => ({ ...w, state: stateOf(w) }));
  showListing(byId("worker-error"), list.stale, list.listed_at);
  showCounts(list.total);
  map.show(list.total, workers);
  showTable();
}

// revealWorker shows one number on the map, and by itself in the table.
export function revealWorker(number) {
  search.value = number;
  map.reveal(number);
}

function showCounts(total) {
  const taken = workers.filter((w) => w.state !== "free");
  const countOf = (state) => (state === "free" ? total - taken.length : taken.filter((w) => w.state === state).length);
  setChildren(byId("worker-legend"), Object.entries(stateNames).map(([state, name]) => legendItem(state, name, whole(countOf(state)))));
}

function chosenWorkers() {
  const text = search.value.trim().toLowerCase();
  if (/^\d+$/.test(text)) return workers.filter((w) => w.worker === Number(text));
  if (text) return workers.filter((w) => `${w.holder} ${w.address} ${stateNames[w.state]}`.toLowerCase().includes(text));
  return workers.filter((w) => map.covers(w.worker) && (w.state !== "free" || w.pinned || w.renewed_seconds_ago < unreleasedSeconds));
}

function showTable() {
  const rows = chosenWorkers().sort((a, b) => Boolean(b.silent) - Boolean(a.silent));
  const advice = search.value.trim() ? "No worker that was ever used has that number, holder, address or state." : "Every number here is free. A server claims one when it starts.";
  pager.show(rows.length);
  byId("worker-table").hidden = rows.length === 0;
  setText(byId("worker-empty"), rows.length ? "" : advice);
  setChildren(byId("worker-rows"), rows.slice(pager.offset, pager.offset + pager.size).map(workerRow));
}

function workerRow(w) {
  const renewed = w.renewed_seconds_ago;
  const state = [stateNames[w.state], w.pinned && "pinned", w.state === "free" && renewed !== undefined && "not released"].filter(Boolean).join(", ");
  return element("tr", { class: w.state },
    cell("Worker", String(w.worker)),
    cell("State", element("span", { class: "state" }, state)),
    cell("Last renewal", renewed === undefined ? "–" : ago(renewed)),
    cell("Holder", w.holder || "–", note(w.address)),
    cell("Ceiling (UTC)", w.ceiling ? dateTime(w.ceiling) : "–"));
}

search.addEventListener("input", () => {
  pager.offset = 0;
  showTable();
});
