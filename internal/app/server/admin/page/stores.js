// The stores that this node depends on, and the state of its mirror.

import { setAlarm } from "./alarms.js";
import { byId, cell, element, note, setChildren, setText } from "./dom.js";
import { count, duration } from "./format.js";
import { inOwnWords, sentence } from "./wording.js";

const roles = { store: "Store", mirror: "Mirror", "segment-store": "Keys", "segment-table": "Keys" };

export function showStores(status) {
  const { stores, refusal, sign_error: signError } = status;
  setChildren(byId("store-rows"), stores.map((store) => storeRow(store, status)));
  const [tone, text] = describeMirror(status);
  byId("mirror-state").className = `notice ${tone}`;
  setText(byId("mirror-state"), text);

  const failing = stores.filter((store) => store.state === "failing").map((store) => store.name);
  setAlarm("store", "warn", failing.length > 0 && !refusal &&
    `The store is not answering: ${failing.join(" and ")}. This node issues only what it has already reserved there. ` +
    "Check the store and the network; Firn reconnects by itself.");
  setAlarm("sign", "warn", signError && failing.length === 0 && !refusal &&
    `This node cannot write its sign of life, so other dashboards do not show it as alive. The cause: ${sentence(inOwnWords(signError))}`);
}

function storeRow(store, status) {
  const [tone, word, detail] = stateOf(store, status);
  return element("tr", { class: tone },
    cell("Role", roles[store.setting]),
    cell("Where", store.name),
    cell("State", element("span", { class: "state" }, word), note(detail)));
}

function stateOf(store, { mirror, refusal, loss }) {
  if (store.state === "failing") return ["bad", "Not answering", inOwnWords(store.error)];
  if (store.state === "unknown") return ["", "Checking", ""];
  const read = `read in ${store.read_seconds < 0.001 ? "under 1 ms" : duration(store.read_seconds)}`;
  // The node does not say which of its stores these two are about.
  if (refusal || loss) return ["warn", "Answering", `${read}; see the banners above`];
  const losses = mirror?.stores.find(({ name }) => name === store.name)?.losses;
  return losses ? ["warn", "Answering", `${read}; lost or missed writes ${count(losses, "time")}`] : ["good", "Answering", read];
}

function describeMirror({ mirror, half_mirror: half, stores }) {
  if (half) return ["warn", "The space is mirrored, but this node writes to only one of its stores."];
  if (!mirror) return ["", "There is no mirror. If a store loses writes in a failover or a restore, IDs can repeat."];
  if (stores.some(({ setting, state }) => state !== "answering" && !setting.startsWith("segment"))) {
    return ["warn", "The mirror's two stores cannot be compared until both answer."];
  }
  if (!mirror.in_sync) return ["warn", "The mirror is out of sync, and this node is repairing it."];
  const keysApart = stores.some(({ setting }) => setting.startsWith("segment")) ? " It does not cover the keys." : "";
  return [keysApart ? "warn" : "good", `The mirror is in sync. This node has repaired ${count(mirror.repaired, "record")}.${keysApart}`];
}
