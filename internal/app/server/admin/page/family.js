// The keys of one family. They may be millions, so they are read from the store as the pages are turned.

import * as api from "./api.js";
import { byId, setChildren, setText, showDone } from "./dom.js";
import { quoted } from "./format.js";
import { keyRow, onRowAction } from "./keyrow.js";
import { Pager } from "./pager.js";

// A store may give short or empty pages, so a read that finds too few keys is followed by large ones.
const usualLimit = 100;
const largestLimit = 1000;

const filter = byId("family-filter");
const pager = new Pager(byId("family-pager"), () => fill(walk));

let family = "";
let walk = null; // the keys read so far by name, and the cursor for the rest

export function browseFamily({ key }) {
  family = key;
  filter.value = "";
  setText(byId("family-title"), `Keys of ${quoted(family)}`);
  showFamily(true);
  filter.focus();
  restart();
}

function showFamily(shown) {
  byId("family").hidden = !shown;
  byId("key-list").hidden = shown;
}

function restart() {
  // People paste a whole key as often as they type the rest of one.
  const text = filter.value.trim();
  walk = { prefix: text.startsWith(family) ? text : family + text, keys: new Map(), cursor: "", more: true, reading: false };
  pager.offset = 0;
  setText(byId("family-done"), "");
  setText(byId("family-age"), `as of ${new Date().toISOString().slice(11, 19)} UTC`);
  fill(walk);
}

// fill reads until there is a key beyond the page on show. It stops once another walk has begun.
async function fill(mine) {
  if (mine.reading) return show();
  mine.reading = true;
  setText(byId("family-error"), "");
  try {
    for (let limit = usualLimit; mine === walk && mine.more && mine.keys.size <= pager.offset + pager.size; limit = largestLimit) {
      show();
      const page = await api.get("admin/keys/browse", { prefix: mine.prefix, cursor: mine.cursor, limit });
      for (const key of page.keys) mine.keys.set(key.key, key);
      mine.cursor = page.next_cursor;
      mine.more = Boolean(page.next_cursor);
    }
  } catch (error) {
    if (mine === walk) setText(byId("family-error"), error.message);
  }
  mine.reading = false;
  if (mine === walk) show();
}

const shownKeys = () => [...walk.keys.values()].slice(pager.offset, pager.offset + pager.size);

function show() {
  const shown = shownKeys();
  byId("family-table").hidden = shown.length === 0;
  setChildren(byId("family-rows"), shown.map((key) => keyRow(key, false)));
  setText(byId("family-empty"), shown.length === 0 ? emptyAdvice() : "");
  pager.show(walk.keys.size, walk.more);
}

function emptyAdvice() {
  if (walk.more) return walk.reading ? "Reading the store…" : "";
  return walk.prefix === family ? `No keys yet. The first call to /v1/segment/${encodeURIComponent(family)}NAME creates one.` : "No key starts with that text.";
}

async function changed(message, { key }) {
  const mine = walk;
  showDone(byId("family-done"), message);
  try {
    mine.keys.set(key, await api.get("admin/keys/show", { key }));
  } catch (error) {
    setText(byId("family-error"), error.message);
  }
  if (mine === walk) show();
}

onRowAction(byId("family-rows"), { keyAt: (row) => shownKeys()[row], changed });
filter.addEventListener("input", api.afterTyping(() => walk && restart()));
api.session.addEventListener("back", () => walk && fill(walk));
byId("family-reload").addEventListener("click", restart);

byId("family-back").addEventListener("click", () => {
  walk = null;
  showFamily(false);
  byId("key-search").focus();
});
