// The table of segment keys.

import { isRaised, setAlarm, showListing } from "./alarms.js";
import * as api from "./api.js";
import { byId, isReadOnly, setChildren, setText, showDone } from "./dom.js";
import { browseFamily } from "./family.js";
import { count, quoted, whole } from "./format.js";
import { recoveryAdvice } from "./health.js";
import { askToCreate } from "./keycreate.js";
import { fullnessTone, percent } from "./keykind.js";
import { keyRow, onRowAction } from "./keyrow.js";
import { Pager } from "./pager.js";

const search = byId("key-search");
const pager = new Pager(byId("key-pager"), () => refreshKeys());
let shown = [];
let retired = false; // those keys are on show, in place of the others

export const refreshKeys = api.latest(
  byId("key-list"),
  () => api.get("admin/keys", { search: search.value, retired, offset: pager.offset, limit: pager.size }),
  showKeys,
  (error) => {
    if (error.code !== "off") return showListing(byId("key-error"), error.message);
    search.parentElement.hidden = true;
    setText(byId("key-empty"), "This server issues only snowflake IDs. Start it without --only to use keys.");
  },
);

function showKeys(page) {
  shown = page.keys;
  search.parentElement.hidden = false;
  showListing(byId("key-error"), page.stale, page.listed_at);
  setAlarm("halted", "bad", page.halted > 0 &&
    `${count(page.halted, "key")} halted because the store lost writes. ${isRaised("loss") ? "A recovery lifts every halt." : recoveryAdvice}`);
  showFullest(page.fullest);
  showCounts(page);
  setText(byId("key-empty"), emptyAdvice(page));
  byId("key-table").hidden = shown.length === 0;
  setChildren(byId("key-rows"), shown.map((key) => keyRow(key, true)));
  pager.show(page.matches);
}

function showFullest({ key, fullness = 0 } = {}) {
  const tone = fullness >= 1 && isRaised("exhausted") ? "" : fullnessTone(fullness);
  setAlarm("fullness", tone, tone &&
    `Key ${quoted(key)} has used ${percent(fullness)} of its IDs, and gives errors once they are gone. Raise its max, or move to a key with more room.`);
}

function showCounts(page) {
  const all = retired ? (page.retired ?? 0) : page.total;
  setText(byId("keys-title"), retired ? "Retired keys" : "Keys");
  setText(byId("key-count"), page.matches === all ? whole(all) : `${whole(page.matches)} of ${whole(all)}`);
  byId("key-retired").hidden = !retired && !page.retired;
  setText(byId("key-retired"), retired ? "Back to the other keys" : `Show ${whole(page.retired ?? 0)} retired`);
}

function emptyAdvice({ total, matches }) {
  if (retired) return matches === 0 ? "No retired key is found." : "";
  if (total === 0 && isRaised("loss")) return "The store has no keys. One that it has lost must never be created again below the IDs that it gave.";
  if (total === 0 && isReadOnly()) return "No keys yet. A key is a counter, such as “order”.";
  if (total === 0) return "No keys yet. A key is a counter, such as “order”. Choose Create key, then take its IDs from /v1/segment/order.";
  return matches === 0 ? "No key contains that text. Shorten the search, or create the key. A family's keys are under its Browse button." : "";
}

function changed(message) {
  showDone(byId("key-done"), message);
  refreshKeys();
}

search.addEventListener("input", () => {
  pager.offset = 0;
  changed("");
});

byId("key-create").addEventListener("click", () => askToCreate((message) => {
  retired = false;
  changed(message);
}));

byId("key-retired").addEventListener("click", () => {
  retired = !retired;
  pager.offset = 0;
  changed("");
});

onRowAction(byId("key-rows"), { keyAt: (row) => shown[row], changed, browse: browseFamily });
